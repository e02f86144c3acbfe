// Writes both SDKs' types from contracts/schemas/rpc.schema.json. With --check, it fails if they differ instead.
import { readFileSync, writeFileSync } from "node:fs";

const inProject = (path) => new URL(`../${path}`, import.meta.url);
const protocol = JSON.parse(readFileSync(inProject("contracts/schemas/rpc.schema.json"), "utf8"));
const NOTICE = "Generated from contracts/schemas/rpc.schema.json by `npm run schemas`. Do not edit.";

const nameOf = (reference) => reference.$ref.split("/").pop();
const pascal = (text) => text.replace(/(?:^|[^A-Za-z0-9]+)(.)/g, (_, letter) => letter.toUpperCase());
const summaryOf = (schema) => schema.description?.replaceAll("\n", " ");

/** The alternatives of a union, each with the fields that they all share. */
function alternatives(schema) {
  const choices = schema.oneOf ?? schema.anyOf;
  if (!choices) return [schema];
  if (!schema.properties) return choices;
  const leaves = (choice) =>
    choice.$ref && !choice.properties ? leaves(protocol.$defs[nameOf(choice)]) : alternatives(choice);
  return choices.flatMap(leaves).map((choice) => ({
    type: "object",
    description: choice.description,
    properties: { ...schema.properties, ...choice.properties },
    required: [...(schema.required ?? []), ...(choice.required ?? [])],
  }));
}

/** Declares every definition in a language. An object without a name gets one from where it stands. */
function declarations(language) {
  const declared = [];
  const typeOf = (schema, name) => {
    if (schema.$ref) return nameOf(schema);
    if (schema.oneOf ?? schema.anyOf) {
      const choices = alternatives(schema).map((choice, index) => {
        const tag = Object.values(choice.properties ?? {}).find((field) => field.const)?.const;
        return typeOf(choice, name + (tag ? pascal(tag) : index + 1));
      });
      return choices.join(" | ");
    }
    if (schema.const ?? schema.enum) return language.literals((schema.enum ?? [schema.const]).map((word) => JSON.stringify(word)));
    if (Array.isArray(schema.type)) return schema.type.map((type) => typeOf({ ...schema, type }, name)).join(" | ");
    if (schema.type === "array") return language.list(typeOf(schema.items ?? {}, `${name}Item`));
    if (schema.type !== "object") return language.scalars[schema.type ?? "any"];
    if (schema.additionalProperties && !schema.properties) return language.map(typeOf(schema.additionalProperties, `${name}Value`));
    const fields = Object.entries(schema.properties ?? {}).map(([key, field]) => ({
      key,
      type: typeOf(field, name + pascal(key)),
      isRequired: schema.required?.includes(key),
      about: summaryOf(field),
    }));
    declared.push(language.record(name, fields, summaryOf(schema)));
    return name;
  };
  for (const [name, schema] of Object.entries(protocol.$defs)) {
    const type = typeOf(schema, name);
    if (type !== name) declared.push(language.alias(name, type.replaceAll("\n", " ")));
  }
  return declared;
}

const methods = Object.entries(protocol.properties.methods.properties).map(([name, { properties }]) => ({
  name,
  params: nameOf(properties.params),
  result: nameOf(properties.result),
}));

function typescript() {
  const comment = (about, margin) => (about ? `${margin}/** ${about} */\n` : "");
  const field = ({ key, type, isRequired, about }) => `${comment(about, "  ")}  ${key}${isRequired ? "" : "?"}: ${type};\n`;
  const types = declarations({
    scalars: { string: "string", integer: "number", number: "number", boolean: "boolean", null: "null", any: "unknown" },
    literals: (words) => words.join(" | "),
    list: (item) => (item.includes("|") ? `(${item})[]` : `${item}[]`),
    map: (value) => `Record<string, ${value}>`,
    alias: (name, type) => `export type ${name} = ${type};`,
    record: (name, fields, about) =>
      fields.length
        ? `${comment(about, "")}export interface ${name} {\n${fields.map(field).join("")}}`
        : `export type ${name} = Record<string, never>;`,
  });
  const table = methods.map(({ name, params, result }) => `  "${name}": { params: ${params}; result: ${result} };\n`);
  return [`// ${NOTICE}`, `export interface Methods {\n${table.join("")}}`, ...types].join("\n\n") + "\n";
}

function python() {
  const field = ({ key, type, isRequired }) => `    ${key}: ${isRequired ? type : `NotRequired[${type}]`}`;
  const types = declarations({
    scalars: { string: "str", integer: "int", number: "float", boolean: "bool", null: "None", any: "Any" },
    literals: (words) => `Literal[${words.join(", ")}]`,
    list: (item) => `list[${item}]`,
    map: (value) => `dict[str, ${value}]`,
    alias: (name, type) => `${name}: TypeAlias = '${type}'`,
    record: (name, fields, about) => {
      const body = [...(about ? [`    """${about}"""\n`] : []), ...fields.map(field)];
      return `class ${name}(TypedDict):\n${body.join("\n").trimEnd() || "    pass"}`;
    },
  });
  const overloads = methods.map(
    ({ name, params, result }) =>
      `    @overload\n    def call(self, method: Literal["${name}"], params: ${params}) -> ${result}: ...\n`,
  );
  const calls = `class Calls(ABC):
${overloads.join("")}    def call(self, method: str, params: Any) -> Any:
        """Calls any method of the protocol, and waits for its result."""
        return self._call(method, params)

    @abstractmethod
    def _call(self, method: str, params: Any) -> Any: ...`;
  const head = `"""${NOTICE}"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, overload`;
  return [head, ...types, calls].join("\n\n\n") + "\n";
}

const outputs = { "packages/sdk-typescript/src/protocol.ts": typescript(), "python/jeden_sdk/protocol.py": python() };
for (const [path, text] of Object.entries(outputs)) {
  if (!process.argv.includes("--check")) {
    writeFileSync(inProject(path), text);
  } else if (readFileSync(inProject(path), "utf8") !== text) {
    console.error(`${path} is out of date: npm run schemas`);
    process.exitCode = 1;
  }
}
