import protobuf from "protobufjs/minimal.js";

// The few messages that deadair answers with, by the field numbers in otlp.proto. The encoders that
// protobufjs would derive from that file are code made from strings, which a process may forbid.

type Field = readonly [number: number, value: number | string | Uint8Array];

const VARINT = 0;
const DELIMITED = 2;

function message(...fields: Field[]): Buffer {
  const writer = protobuf.Writer.create();
  for (const [number, value] of fields) {
    if (typeof value === "number") writer.uint32((number << 3) | VARINT).uint32(value);
    else writer.uint32((number << 3) | DELIMITED).bytes(Buffer.from(value));
  }
  return Buffer.from(writer.finish());
}

export function partialSuccess(rejected: number, errorMessage: string): Buffer {
  return message([1, message([1, rejected], [2, errorMessage])]);
}

export function retryInfo(delaySeconds: number): Buffer {
  return message([1, message([1, delaySeconds])]);
}

export function rpcStatus(code: number, text: string, retry: Buffer | null): Buffer {
  if (!retry) return message([1, code], [2, text]);
  const detail = message([1, "type.googleapis.com/google.rpc.RetryInfo"], [2, retry]);
  return message([1, code], [2, text], [3, detail]);
}
