import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

function der(tag: number, ...parts: (Buffer | string)[]) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size =
    length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const hex = (digits: string) => Buffer.from(digits, "hex");
const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const oid = (digits: string) => der(0x06, hex(digits));

/** A self-signed certificate for localhost, made here because Node has no call that makes one. */
export function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));
  const commonName = sequence(der(0x31, sequence(oid("550403"), der(0x0c, "localhost"))));
  const altNames = sequence(der(0x82, "localhost"), der(0x87, hex("7f000001")));
  const unsigned = sequence(
    der(0xa0, der(0x02, hex("02"))),
    der(0x02, hex("01")),
    ecdsaWithSha256,
    commonName,
    sequence(der(0x17, "200101000000Z"), der(0x18, "20991231000000Z")),
    commonName,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(sequence(oid("551d11"), der(0x04, altNames)))),
  );
  const signature = der(0x03, hex("00"), sign("sha256", unsigned, privateKey));
  return {
    cert: new X509Certificate(sequence(unsigned, ecdsaWithSha256, signature)).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
