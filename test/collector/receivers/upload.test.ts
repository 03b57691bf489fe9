import { PassThrough } from "node:stream";
import { expect, it, onTestFinished, vi } from "vitest";
import { MAX_UPLOAD_MS } from "../../../collector/limits.js";
import { Upload } from "../../../collector/receivers/upload.js";

it("gives up on a sender that stalls, and lets it try again", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const refused = vi.fn();
  new Upload().read(new PassThrough()).catch(refused);
  await vi.advanceTimersByTimeAsync(MAX_UPLOAD_MS - 1);
  expect(refused).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(refused).toHaveBeenCalledWith(expect.objectContaining({ retryable: true }));
});
