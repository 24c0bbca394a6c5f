import type { Fields } from '../fields.js';

/** What other coding tools call our arguments. A name counts only where the tool has no argument of that name itself. */
const SYNONYMS: Record<string, string[]> = {
  path: [
    'file_path',
    'filepath',
    'file',
    'filename',
    'file_name',
    'target_file',
    'absolute_path',
    'relative_path',
    'notebook_path',
    'directory',
    'dir',
    'dir_path',
  ],
  paths: ['path', 'file_path', 'file_paths', 'files', 'file', 'filename'],
  items: ['paths', 'file_paths', 'files', 'job_ids'],
  to_path: ['new_path', 'destination', 'to'],
  old_text: ['old_string', 'old_str', 'search', 'find', 'old'],
  new_text: ['new_string', 'new_str', 'replace', 'replacement', 'new'],
  content: ['contents', 'file_text', 'text'],
  expected_read_revision: ['read_revision', 'revision'],
  patch: ['diff', 'input'],
  diff: ['patch'],
  pattern: ['query', 'regex', 'search'],
  include_globs: ['glob', 'globs', 'include', 'include_pattern'],
  exclude_globs: ['exclude', 'exclude_pattern'],
  ignore_case: ['case_insensitive', '-i'],
  result_mode: ['output_mode'],
  context_before: ['-B'],
  context_after: ['-A'],
  limit: ['head_limit', 'max_results', 'max_count'],
  skip: ['offset'],
  command: ['cmd'],
  cwd: ['workdir', 'working_dir', 'working_directory', 'dir', 'directory'],
  timeout_secs: ['timeout_seconds'],
  summary: ['description', 'explanation'],
  instruction: ['task', 'prompt'],
  session_id: ['session_ref', 'session'],
  project: ['project_id', 'project_ref'],
  tool: ['name', 'tool_name'],
  arguments: ['args', 'params'],
};

/** Words for the person who watches, which other tools ask for. */
const COMMENTARY = ['description', 'explanation', 'justification'];

/** A timeout below the first is in seconds. A multiple of the second is in milliseconds, which 7200 or 86400 may not be. */
const TIMEOUT = { secondsBelow: 1000, millisecondsBy: 5000 };

/** A foreign argument in the terms of a tool that takes `known`, or nothing if it has no sure meaning there. */
export function translate(name: string, given: Fields, known: string[]): Fields | undefined {
  const value = given[name];
  const snake = name.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const own = known.includes(snake) ? snake : known.find((candidate) => SYNONYMS[candidate]?.includes(snake));
  if (own !== undefined) return { [own]: value };
  if (COMMENTARY.includes(snake)) return {};
  const converted = convert(snake, value, given);
  return converted &&
    Object.keys(converted.fields)
      .concat(converted.beside ?? [])
      .every((one) => known.includes(one))
    ? converted.fields
    : undefined;
}

/** `beside` is an argument that shows the tool to be of the right kind. */
function convert(name: string, value: unknown, given: Fields): { fields: Fields; beside?: string } | undefined {
  const number = Number(value);
  switch (name) {
    case 'offset':
      return { fields: { start_line: value }, beside: 'limit' };
    case 'end_line':
      return {
        fields: {
          limit: Math.max(number - (Number(given.start_line ?? given.startLine ?? given.offset) || 1) + 1, -1) || -1,
        },
        beside: 'start_line',
      };
    case 'context':
    case '-C':
      return { fields: { context_before: value, context_after: value } };
    case 'timeout_ms':
      return { fields: { timeout_secs: Math.ceil(number / 1000) } };
    case 'timeout':
      if (number < TIMEOUT.secondsBelow) return { fields: { timeout_secs: value } };
      return number % TIMEOUT.millisecondsBy === 0 ? convert('timeout_ms', value, given) : undefined;
    // A single match is replaced either way, and the refusal of several says how to replace them all.
    case 'replace_all':
      return { fields: {}, beside: 'expected_match_count' };
    default:
      return undefined;
  }
}

const TOOLS: Record<string, RegExp> = {
  run_shell: /^(bash|sh|shell|exec|terminal|(run|exec|execute)_(terminal_|shell_)?(command|cmd))$/,
  read_files: /^(read|cat|view|open_file|view_file)$/,
  edit_project_files: /^(edit|edit_file|multi_?edit|write|write_file|create_file|str_replace\w*)$/,
  search_project_texts: /^(grep|rg|glob|find|search|grep_search|search_files)$/,
  list_project_files: /^(ls|list_dir|list_directory|list_files)$/,
};

/** Our tool for the job that another product's tool of this name does. */
export function counterpartOf(name: string): string | undefined {
  return Object.keys(TOOLS).find((own) => TOOLS[own]?.test(name));
}
