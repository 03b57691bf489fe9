import { createBackEnd } from "./back-end.js";

const port = Number(process.env.PORT ?? 8080);

createBackEnd(process.env.DEADAIR_CALLER_KEY ?? "").listen(port, "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`Open http://127.0.0.1:${port}/example/`);
});
