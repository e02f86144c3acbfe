// Runs the JavaScript on standard input, under `node -e`, which makes `require` a global.
// The block keeps these names out of that code's way.
{
  const code = require("node:fs").readFileSync(0, "utf8");

  const show = (value) => Promise.resolve(value).then((settled) => settled === undefined || console.log(settled));

  const isFreeOfImports = () => {
    const AsyncFunction = (async () => {}).constructor;
    try {
      new AsyncFunction(code);
    } catch {
      return false;
    }
    return !/\bimport\s*\(/.test(code);
  };

  // Only V8's console mode has both a top-level await and a last value. The session is in-process and opens no port.
  const runAwaiting = async () => {
    const session = new (require("node:inspector/promises").Session)();
    session.connect();
    const evaluate = (expression) => session.post("Runtime.evaluate", { expression, replMode: true });
    const { objectId } = (await evaluate("globalThis")).result;
    const { result, exceptionDetails } = await evaluate(`${code}\n//# sourceURL=code`);
    const functionDeclaration = "function (value) { this[Symbol.for('result')] = value; }";
    await session.post("Runtime.callFunctionOn", { objectId, functionDeclaration, arguments: [result] });
    const value = globalThis[Symbol.for("result")];
    if (!exceptionDetails) return show(value);
    console.error(value);
    process.exit(1);
  };

  // Code that does not parse comes here too, and Node names its fault.
  const runAsModule = () => {
    const withRequire = `import { createRequire } from "node:module";
      globalThis.require = createRequire(process.cwd() + "/");`;
    const flags = ["--input-type=module", `--import=data:text/javascript,${encodeURIComponent(withRequire)}`];
    const options = { input: code, stdio: ["pipe", "inherit", "inherit"] };
    process.exitCode = require("node:child_process").spawnSync(process.execPath, flags, options).status ?? 1;
  };

  if (!isFreeOfImports()) runAsModule();
  else if (/\bawait\b/.test(code)) runAwaiting();
  else show(require("node:vm").runInThisContext(code, "code"));
}
