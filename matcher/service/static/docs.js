// The OpenAPI description as a page, with nothing loaded from elsewhere.

import { byId, element } from "./dom.js";

const BOUNDS = {
  minimum: "from #",
  exclusiveMinimum: "above #",
  maximum: "up to #",
  exclusiveMaximum: "below #",
  maxLength: "up to # characters",
  maxItems: "up to # items",
  maxProperties: "up to # entries",
  default: "default #",
};

function typeOf(schema = {}) {
  const name = schema.$ref?.split("/").pop();
  if (name) return [element("a", { href: `#${name}` }, name)];
  if (schema.anyOf) return schema.anyOf.flatMap((one) => [" or ", ...typeOf(one)]).slice(1);
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  return [schema.enum?.map((word) => `"${word}"`).join(", ") ?? schema.type];
}

function row(name, schema, ...remarks) {
  const own = { ...schema?.anyOf?.[0], ...schema };
  const stated = Object.keys(BOUNDS).filter((key) => (own[key] ?? null) !== null);
  const bounds = stated.map((key) => BOUNDS[key].replace("#", own[key].toLocaleString("en")));
  const words = [...remarks, own.description, ...bounds].filter(Boolean).join(" · ");
  const cells = [[element("code", {}, name)], typeOf(schema), [element("span", { className: "faint" }, words)]];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, ...cell)));
}

function card(id, heading, about, rows) {
  const parts = [element("h3", {}, ...heading), element("p", {}, about), element("table", {}, ...rows)];
  return element("section", { id, className: "card" }, ...parts);
}

const schemaOf = (body) => Object.values(body.content ?? {})[0]?.schema;

function routeCard(path, method, { operationId, summary, description, parameters = [], requestBody, responses }) {
  return card(operationId, [element("b", {}, method.toUpperCase()), path], `${summary}. ${description ?? ""}`, [
    ...parameters.map((one) => row(one.name, one.schema, `in the ${one.in}`)),
    requestBody && row("body", schemaOf(requestBody)),
    ...Object.entries(responses).map(([status, one]) => row(`→ ${status}`, schemaOf(one), one.description)),
  ]);
}

function objectCard([name, { description, properties, required = [] }]) {
  const rows = Object.entries(properties).map(([field, one]) => row(field, one, !required.includes(field) && "optional"));
  return card(name, [name], description, rows);
}

const { info, paths, components } = await (await fetch("openapi.json")).json();
byId("about").textContent = info.description;
for (const [path, methods] of Object.entries(paths)) {
  byId("routes").append(...Object.entries(methods).map(([method, route]) => routeCard(path, method, route)));
}
byId("objects").append(...Object.entries(components.schemas).map(objectCard));
