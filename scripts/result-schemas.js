// Writes the JSON Schemas of the admin API's results, from the types that its operations return.
import { writeFileSync } from 'node:fs';
import ts from 'typescript';

const SOURCE = 'src/admin/api/admin.service.ts';
const { options } = ts.parseJsonConfigFileContent(
  ts.readConfigFile('tsconfig.json', ts.sys.readFile.bind(ts.sys)).config,
  ts.sys,
  '.',
);
const program = ts.createProgram([SOURCE], options);
const checker = program.getTypeChecker();
const { TypeFlags } = ts;
const named = new Map();

/** The schema of a value of `type` once it has been through `JSON.stringify`. */
function schemaOf(type) {
  const { flags, symbol } = type;
  if (flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
  if (flags & TypeFlags.Void) return { type: 'object' };
  if (flags & TypeFlags.Null) return { type: 'null' };
  if (flags & TypeFlags.BooleanLike) return { type: 'boolean' };
  if (flags & TypeFlags.NumberLike) return { type: 'number' };
  if (type.isStringLiteral()) return { enum: [type.value] };
  if (flags & TypeFlags.StringLike) return { type: 'string' };
  if (type.isUnion()) return anyOf(type.types.filter((each) => !(each.flags & TypeFlags.Undefined)).map(schemaOf));
  if (symbol?.name === 'Date') return { type: 'string', format: 'date-time' };
  if (checker.isArrayLikeType(type)) return { type: 'array', items: schemaOf(type.getNumberIndexType()) };
  if (!type.isClassOrInterface()) return objectSchema(type);
  if (named.getOrInsert(symbol.name, type) !== type) throw new Error(`Two results are named ${symbol.name}.`);
  return { $ref: `#/components/schemas/${symbol.name}` };
}

function anyOf(schemas) {
  const words = schemas.flatMap((schema) => schema.enum ?? []);
  const others = new Map(schemas.filter((schema) => !schema.enum).map((schema) => [JSON.stringify(schema), schema]));
  const all = [...(words.length > 0 ? [{ enum: words.toSorted() }] : []), ...others.values()];
  return all.length === 1 ? all[0] : { anyOf: all };
}

function objectSchema(type) {
  const values = type.getStringIndexType();
  if (values) return { type: 'object', additionalProperties: schemaOf(values) };
  const schema = { type: 'object', properties: {}, required: [] };
  for (const property of type.getProperties()) {
    const own = checker.getTypeOfSymbol(property);
    if (own.flags & TypeFlags.Undefined) continue;
    const description = ts.displayPartsToString(property.getDocumentationComment(checker)) || undefined;
    schema.properties[property.name] = { ...schemaOf(own), description };
    if (!checker.isTypeAssignableTo(checker.getUndefinedType(), own)) schema.required.push(property.name);
  }
  return schema;
}

const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(SOURCE)));
const results = objectSchema(
  checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === 'Results')),
).properties;
const schemas = {};
// The map grows while it is walked.
for (const [name, type] of named) schemas[name] = objectSchema(type);

writeFileSync(
  'src/admin/api/result-schemas.generated.ts',
  `// Written by \`npm run openapi\`.
export const RESULTS: Record<string, object> = ${JSON.stringify(results)};

export const SCHEMAS: Record<string, object> = ${JSON.stringify(schemas)};
`,
);
