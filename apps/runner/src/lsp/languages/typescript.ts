import { realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Range } from 'vscode-languageserver-protocol';
import { findProgram } from '../../programs/find-program.js';
import type { Conversation, Installation, Language } from './language.js';

const MAX_LOADED_FILES = 200;

interface Span {
  start: { line: number; offset: number };
  end: { line: number; offset: number };
}
type Problem = Span & { text: string; code?: number; category: string };
type NamedItem = Span & { name: string; kind: string; file: string; containerName?: string };

export const typescript: Language = {
  name: 'typescript',
  command: ['typescript-language-server', '--stdio'],
  install: 'npm install --global typescript-language-server@5 typescript@6',
  languageIds: {
    '.ts': 'typescript',
    '.mts': 'typescript',
    '.cts': 'typescript',
    '.tsx': 'typescriptreact',
    '.js': 'javascript',
    '.mjs': 'javascript',
    '.cjs': 'javascript',
    '.jsx': 'javascriptreact',
  },
  dataExtensions: ['.json'],
  restartOn: /^([jt]sconfig.*\.json|package(-lock)?\.json|yarn\.lock|pnpm-lock\.yaml|node_modules)$/,
  lineBreak: /[\n\r\u2028\u2029]/g,
  identifier: /^#?[\p{ID_Start}_$][\p{ID_Continue}$]*$/u,
  ordersFileEvents: true,

  lacks: async (installation) => ((await findTsserver(installation)) ? undefined : 'TypeScript 5.5 to 6'),

  async setUp(surroundings) {
    const tsserver = {
      // Without `path` the project's own TypeScript runs, and through it the plugins in its node_modules.
      [surroundings.trusted ? 'fallbackPath' : 'path']: await findTsserver(surroundings),
      // The syntax server answers from one file alone while the project loads.
      useSyntaxServer: 'never',
      useClientFileWatcher: true,
    };
    // Renaming a module's path would change its imports and leave its file.
    const preferences = { allowRenameOfImportPath: false };
    return { options: { tsserver, preferences, disableAutomaticTypingAcquisition: true } };
  },

  // A request waits for its project to load, so there is nothing to watch for.
  observe: () => undefined,

  // The language server outlives a tsserver that was killed, and then finds nothing for every request.
  isAlive: async (inquiry) => (await tsserver(inquiry, 'status', {})) !== undefined,

  async load(inquiry, paths) {
    const loaded = new Set<string>();
    let opened = 0;
    for (const path of paths) {
      const file = join(inquiry.root, path);
      if (loaded.has(file)) continue;
      if (++opened > MAX_LOADED_FILES) {
        inquiry.doubt(`Over ${MAX_LOADED_FILES} files that hold this name are in no tsconfig.json or jsconfig.json.`);
        return;
      }
      if (!(await inquiry.openIfReadable(path))) continue;
      const info = await tsserver<{ fileNames: string[] }>(inquiry, 'projectInfo', { file, needFileNameList: true });
      for (const name of info?.fileNames ?? []) loaded.add(name);
    }
  },

  // Published diagnostics come in stages, and nothing marks the last.
  async diagnose(inquiry, uri) {
    const stage = async (name: string): Promise<Problem[]> => (await tsserver(inquiry, name, { file: uri })) ?? [];
    const problems = [...(await stage('syntacticDiagnosticsSync')), ...(await stage('semanticDiagnosticsSync'))];
    return problems.map((problem) => ({
      range: rangeOf(problem),
      message: problem.text,
      code: problem.code,
      severity: problem.category === 'error' ? 1 : 2,
    }));
  },

  // `workspace/symbol` searches only the project of the last file used.
  async findSymbols(inquiry, searchValue) {
    if (!inquiry.hasOpenFiles) return [];
    const items = (await tsserver<NamedItem[]>(inquiry, 'navto', { searchValue })) ?? [];
    return items
      .filter(({ kind }) => kind !== 'alias')
      .map((item) => ({
        name: item.name,
        kind: { const: 'constant', let: 'variable', var: 'variable' }[item.kind] ?? item.kind,
        container: item.containerName,
        uri: pathToFileURL(item.file).href,
        range: rangeOf(item),
      }));
  },
};

async function tsserver<Body>(inquiry: Conversation, command: string, args: object): Promise<Body | undefined> {
  const params = { command: 'typescript.tsserverRequest', arguments: [command, args] };
  return ((await inquiry.request('workspace/executeCommand', params)) as { body?: Body } | null)?.body;
}

function rangeOf({ start, end }: Span): Range {
  return {
    start: { line: start.line - 1, character: start.offset - 1 },
    end: { line: end.line - 1, character: end.offset - 1 },
  };
}

/** The one installed beside the language server, or else beside the `tsserver` on the PATH. */
async function findTsserver({ program, folders, runnable }: Installation): Promise<string | undefined> {
  for (const neighbour of [program, await findProgram('tsserver', folders)]) {
    if (neighbour === undefined) continue;
    const places = createRequire(await realpath(neighbour)).resolve.paths('typescript') ?? [];
    const [found] = await runnable(places.map((place) => join(place, 'typescript/lib/tsserver.js')));
    if (found) return realpath(found);
  }
  return undefined;
}
