// Loads custom tool modules for jeden: describes them, or runs one tool.
// The request is on standard input. The answer is the line of standard output that starts with request.mark.
import { spawn } from "node:child_process";
import { readFile, realpath } from "node:fs/promises";
import * as modules from "node:module";
import path from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const request = JSON.parse(await text(process.stdin));
const { cwd, grants } = request;
const artifacts = [];
const aborter = new AbortController();
process.once("SIGTERM", () => {
  aborter.abort();
  setTimeout(() => process.exit(143), 200);
});

function demand(grant) {
  if (grants[grant]) return;
  const missingGrant = `--allow-${grant}`;
  throw Object.assign(new Error(`this needs ${missingGrant}`), { missingGrant });
}

async function jailed(given) {
  const file = path.resolve(cwd, given);
  const within = (folder) => file === folder || file.startsWith(folder + path.sep);
  if (!within(cwd) || given.split("/").includes("..")) {
    throw new Error(`${given} is outside the workspace; every path is taken from its root, ${cwd}`);
  }
  if (request.masked.some((mask) => within(path.join(cwd, mask)))) throw new Error(`${given} is closed to tools`);
  if ((await realpath(file)) !== file) throw new Error(`${given} passes through a symbolic link`);
  return file;
}

async function exec(command, args = [], options = {}) {
  demand("command");
  const child = spawn(command, args, {
    cwd: await jailed(options.cwd ?? "."),
    env: { ...process.env, ...options.env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const ended = new Promise((resolve, reject) => child.on("error", reject).on("close", (...how) => resolve(how)));
  const [[code, signal], stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
  return { code, signal, stdout, stderr };
}

function artifact(name, content) {
  demand("write");
  artifacts.push({ name, content: shown(content) });
  return name;
}

const shown = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

// The common part of zod and TypeBox, as builders of JSON Schema. A module that needs more imports its own copy.
const OPTIONAL = Symbol("optional");
const object = (properties = {}, options = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties).filter((name) => !properties[name][OPTIONAL]),
  ...options,
});
const scalar = (type) => (options) => ({ type, ...options });
const Type = {
  Object: object,
  String: scalar("string"),
  Number: scalar("number"),
  Integer: scalar("integer"),
  Boolean: scalar("boolean"),
  Any: (options) => ({ ...options }),
  Array: (items, options) => ({ type: "array", items, ...options }),
  Literal: (value, options) => ({ const: value, ...options }),
  Union: (anyOf, options) => ({ anyOf, ...options }),
  Optional: (schema) => ({ ...schema, [OPTIONAL]: true }),
};

function chain(schema) {
  const plus = (more) => chain({ ...schema, ...more });
  const [least, most] = { string: ["minLength", "maxLength"], array: ["minItems", "maxItems"] }[schema.type] ?? [
    "minimum",
    "maximum",
  ];
  return {
    [OPTIONAL]: schema[OPTIONAL],
    toJSON: () => schema,
    optional: () => plus({ [OPTIONAL]: true }),
    default: (value) => plus({ [OPTIONAL]: true, default: value }),
    describe: (description) => plus({ description }),
    int: () => plus({ type: "integer" }),
    min: (bound) => plus({ [least]: bound }),
    max: (bound) => plus({ [most]: bound }),
  };
}
const z = { enum: (choices) => chain({ type: "string", enum: choices }) };
for (const name of ["Object", "String", "Number", "Boolean", "Any", "Array", "Literal", "Union"]) {
  z[name.toLowerCase()] = (...parts) => chain(Type[name](...parts));
}

function schemaOf(tool) {
  const given = tool.parameters ?? tool.input ?? tool.schema ?? {};
  const schema = JSON.parse(JSON.stringify(given.toJSONSchema?.() ?? given));
  if (schema.type === "object" || (schema.properties && !schema.type)) return { ...schema, type: "object" };
  const types = ["string", "number", "integer", "boolean", "array", "object"];
  const properties = {};
  const required = [];
  for (const [name, value] of Object.entries(schema)) {
    const short = types.includes(value) ? { type: value } : { description: value };
    const { required: needed, ...property } = typeof value === "string" ? short : value;
    properties[name] = Array.isArray(needed) ? value : property;
    if (needed === true) required.push(name);
  }
  return { type: "object", properties, required };
}

// A .js module is ESM, whatever the package.json above it says.
async function importModule(file) {
  const url = pathToFileURL(file).href;
  try {
    return await import(url);
  } catch (error) {
    if (!(error instanceof SyntaxError) || !file.endsWith(".js")) throw error;
    const hook = `export const load = (url, context, next) =>
      next(url, url.endsWith("?esm") ? { ...context, format: "module" } : context);`;
    modules.register(`data:text/javascript,${encodeURIComponent(hook)}`);
    return import(`${url}?esm`);
  }
}

async function toolsOf(file) {
  const { default: factory } = await importModule(file);
  if (typeof factory !== "function") throw new Error("its default export is not a function");
  const tools = [];
  const made = await factory({
    cwd,
    signal: aborter.signal,
    readText: async (given) => readFile(await jailed(given), "utf8"),
    exec,
    artifact,
    registerTool: (tool) => void tools.push(tool),
    logger: new console.Console(process.stderr),
    zod: { ...z, z },
    typebox: { ...Type, Type },
  });
  tools.push(...[made?.tools ?? made ?? []].flat());
  if (tools.some((tool) => typeof tool?.execute !== "function")) throw new Error("a tool has no execute function");
  return [...new Set(tools)];
}

async function describe(file) {
  try {
    const tools = (await toolsOf(file)).map((tool) => ({
      name: String(tool.name ?? ""),
      description: String(tool.description ?? ""),
      permission: tool.permission ? String(tool.permission) : null,
      schema: schemaOf(tool),
    }));
    return { tools };
  } catch (error) {
    return { error: String(error) };
  }
}

async function call({ file, name, id, input }) {
  try {
    const tool = (await toolsOf(file)).find((candidate) => candidate.name === name);
    const context = { cwd, toolName: name, signal: aborter.signal, exec, artifact };
    const result = await (tool.execute.length <= 1 ? tool.execute(input) : tool.execute(id, input, () => {}, context));
    const parts = Array.isArray(result?.content) ? result.content.map((part) => part?.text ?? shown(part)) : null;
    return { text: parts?.join("\n") ?? shown(result), failed: result?.isError === true, artifacts };
  } catch (error) {
    return { text: String(error), failed: true, missingGrant: error?.missingGrant, artifacts };
  }
}

const answer = await (request.call ? call(request.call) : Promise.all(request.describe.map(describe)));
process.stdout.write(`\n${request.mark}${JSON.stringify(answer)}\n`, () => process.exit(0));
