import { RECOVERY } from '@farhand/protocol';
import { CATEGORIES, type JsonSchema, type RegisteredTool, toJsonSchema } from '@farhand/tooling';

const INTRODUCTION = `# Tools

<!-- Generated from the tool declarations by \`npm run docs:tools\`. -->

Every tool can be called by its name or an alias, through \`tools/call\`, \`call_runtime_tool\` or REST. "Listed" tools are
in the default \`tools/list\`, "extended" ones in \`?tools=all\`, and "hidden" ones are found only by name.
[Calls and results](calls.md) describes the arguments that tools share, which are left out here.`;

const WORKFLOW_SUITE = `## At /mcp/workflows

These are served only there and by \`farhand workflow serve\`. See [Workflows](workflows.md).`;

const TAKES = {
  none: undefined,
  optional: 'may take `project` or `session_id`',
  project: 'takes `project` or `session_id`',
  session: 'takes `session_id`',
};

/** The whole of docs/tools.md. */
export function toolReference(tools: readonly RegisteredTool[], workflowTools: readonly RegisteredTool[]): string {
  const sections = CATEGORIES.flatMap((category) => [
    `## ${category.replace(/^./, (letter) => letter.toUpperCase())}`,
    ...tools.filter(({ spec }) => spec.category === category).flatMap(describeTool),
  ]);
  const workflowSuite = [WORKFLOW_SUITE, ...workflowTools.flatMap(describeTool)];
  return `${[INTRODUCTION, ...sections, ...workflowSuite, '## Error kinds', errorTable()].join('\n\n')}\n`;
}

function errorTable(): string {
  const kinds = Object.entries(RECOVERY);
  const rows = [...new Set(Object.values(RECOVERY))].sort().map((recovery) => {
    const named = kinds.filter(([, its]) => its === recovery).map(([kind]) => kind);
    return `| \`${recovery}\` | ${codeList(named.sort())} |`;
  });
  return ['| `recovery_kind` | `error_kind` |', '|---|---|', ...rows].join('\n');
}

function describeTool({ spec }: RegisteredTool): string[] {
  const facts = [
    spec.listing === 'default' ? 'Listed' : spec.listing === 'extended' ? 'Extended' : 'Hidden',
    `effect \`${spec.effect}\``,
    spec.scopes.length > 0 && `needs ${codeList(spec.scopes)}`,
    TAKES[spec.target],
    spec.aliases && `also called ${codeList(spec.aliases)}`,
  ];
  const rows = argumentRows(toJsonSchema(spec.input, 'reference'), '');
  const fields = Object.keys(toJsonSchema(spec.output, 'full', 'output').properties ?? {});
  return [
    `### ${spec.name}`,
    spec.description,
    `${facts.filter(Boolean).join('; ')}.`,
    ...(rows.length > 0 ? [['| Argument | Type | Notes |', '|---|---|---|', ...rows].join('\n')] : []),
    ...(fields.length > 0 ? [`Returns ${codeList(fields)}.`] : []),
  ];
}

function argumentRows({ properties = {}, required = [] }: JsonSchema, prefix: string): string[] {
  return Object.entries(properties as Record<string, JsonSchema>).flatMap(([name, schema]) => {
    const item = schema.items as JsonSchema | undefined;
    const [most, each] = [limitOf(schema), item && limitOf(item)];
    const notes = [
      required.includes(name) && 'Required.',
      schema.default !== undefined && `Default \`${JSON.stringify(schema.default)}\`.`,
      most && `At most ${most}.`,
      each && `Each at most ${each}.`,
      schema.description,
    ];
    const row = [`\`${prefix}${name}\``, typeOf(schema), notes.filter(Boolean).join(' ').replaceAll('|', '\\|')];
    return [`| ${row.join(' | ')} |`, ...argumentRows(item ?? schema, `${prefix}${name}${item ? '[]' : ''}.`)];
  });
}

function limitOf({ maxBytes, maxLength, maximum, maxItems }: JsonSchema): string | undefined {
  if (typeof maxBytes === 'number') return `${maxBytes} bytes`;
  return maxLength === undefined ? (maximum ?? maxItems)?.toString() : `${maxLength} characters`;
}

function typeOf({ type, enum: choices, const: only, items, anyOf, oneOf }: JsonSchema): string {
  if (choices ?? only !== undefined) return codeList((choices ?? [only]).map(String));
  if (items) return `list of ${typeOf(items as JsonSchema)}`;
  return (anyOf ?? oneOf)?.map(typeOf).join(' or ') ?? String(type ?? 'any');
}

function codeList(words: readonly string[]): string {
  return words.map((word) => `\`${word}\``).join(', ');
}
