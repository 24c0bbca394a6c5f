import type { ToolFacts } from './surface.js';

type Ids = { project: string; session_id: string; job_id: string; client_id: string; session_index?: string };

/** For the tools whose arguments obey rules that their schemas cannot state. */
const extrasFor = ({ job_id }: Ids): Record<string, object> => ({
  control_browser: { action: 'reload' },
  edit_project_files: { changes: [{ kind: 'create', path: 'new.txt', content: 'a' }] },
  observe_jobs: { items: [{ job_id }] },
  search_file_context: { query: { pattern: 'a' } },
  respond_checkpoint: { option_id: 'a' },
  ...Object.fromEntries(
    ['hover', 'goto_definition', 'find_references', 'read_call_hierarchy', 'rename_symbol'].map((tool) => [
      tool,
      { column: 1 },
    ]),
  ),
});

const TEXTS = ['a', 'a'.repeat(40), 'a'.repeat(64), 'https://files.invalid/a'];

/**
 * Valid arguments for a tool: one set for each way that it has of naming a project, a session, a job or a runner.
 * Where the tool then still needs a project, it gets `home`: access to one project must not open another's jobs.
 */
export function sampleArguments(tool: ToolFacts, ids: Ids, home: string) {
  const { schema } = tool;
  const idFor = (name: string) => Object.entries(ids).find(([field]) => name.endsWith(field))?.[1];

  function sample(shape, name = '') {
    const choice = (shape.anyOf ?? shape.oneOf)?.[0];
    if (choice) return sample(choice, name);
    if (shape.const !== undefined || shape.enum) return shape.const ?? shape.enum[0];
    if (shape.type === 'array') return [sample(shape.items, name.replace(/s$/, ''))];
    if (shape.type === 'boolean') return true;
    if (shape.type === 'integer' || shape.type === 'number') return shape.minimum ?? 1;
    if (shape.type === 'object')
      return Object.fromEntries((shape.required ?? []).map((field) => [field, sample(shape.properties[field], field)]));
    return (
      idFor(name) ??
      TEXTS.find((text) => text.length >= (shape.minLength ?? 0) && new RegExp(shape.pattern ?? '').test(text))
    );
  }

  const least = { ...sample(schema), ...extrasFor(ids)[tool.name] };
  const selectors = Object.entries(schema.properties ?? {}).filter(
    ([name]) => !(name in least) && idFor(name.replace(/s$/, '')),
  );
  return [least, ...selectors.map(([name, shape]) => ({ ...least, [name]: sample(shape, name) }))].flatMap((args) => {
    if (tool.name === 'work_on_project' && args.client_id) return [{ ...args, path: '/a' }];
    if (args.project || args.session_id || tool.target === 'none') return [args];
    return [...(tool.target === 'optional' ? [args] : []), { ...args, project: home }];
  });
}
