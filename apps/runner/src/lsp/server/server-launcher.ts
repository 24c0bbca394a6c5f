import { DomainError, errorMessage, fromHome } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { mkdir } from 'node:fs/promises';
import { basename, delimiter, dirname, join } from 'node:path';
import { RunnerConfig } from '../../config/runner-config.js';
import { isWithin } from '../../files/is-within.js';
import { reachable } from '../../files/real-path.js';
import { findProgram, pathFolders } from '../../programs/find-program.js';
import { ProgramLauncher } from '../../programs/program-launcher.js';
import type { Program } from '../../programs/program.js';
import { ProjectRegistry } from '../../projects/project-registry.js';
import type { Project } from '../../projects/project.js';
import type { Scan } from '../disk-scan.js';
import type { Installation, Language, Setup } from '../languages/language.js';

/** Package managers and shells point these into a project, from which Node or Python would then load code. */
const NO_MODULE_PATHS = { NODE_OPTIONS: '', NODE_PATH: '', PYTHONPATH: '' };

export interface Launch {
  program: Program;
  options: object;
  settings: object;
}

/** Finds a language's server, and works out how to start it under the runner's policy. */
@Injectable()
export class ServerLauncher {
  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
    private readonly programs: ProgramLauncher,
  ) {}

  /** Starts no process. A string says what is missing, and how to install it. */
  async find(language: Language): Promise<Installation | string> {
    const [name] = language.command;
    const runnable = (paths: string[]): Promise<string[]> => this.runnable(paths);
    const folders = await runnable(pathFolders(language.custom?.env.PATH));
    const given = fromHome(name);
    // A whole path is the owner's own choice, wherever it leads.
    const [program] = given.includes('/')
      ? [await findProgram(basename(given), [dirname(given)])]
      : await runnable([await findProgram(name, folders)].filter((path) => path !== undefined));
    const lacking = program === undefined ? basename(name) : await language.lacks?.({ program, folders, runnable });
    if (program !== undefined && lacking === undefined) return { program, folders, runnable };
    return `${lacking} is not installed on the runner (${language.install}).`;
  }

  async plan(project: Project, language: Language, { landmarks }: Scan): Promise<Launch> {
    const installation = await this.find(language);
    if (typeof installation === 'string')
      throw new DomainError(
        'lsp_unavailable',
        installation,
        'Ask the user to install it, or use search_project_texts.',
      );
    const { custom } = language;
    const trusted = this.config.settings.lsp.run_project_code;
    // Toolchain managers choose a program by the files in and above the folder that they start in.
    const cwd = trusted || !language.setUp ? project.root : '/';
    const home = join(project.stateDir, 'lsp', language.name);
    await mkdir(home, { recursive: true, mode: 0o700 });
    const named = [installation.program, ...installation.folders, ...language.command.slice(1).map(fromHome)];
    const context = await this.programs.prepare({ kind: 'language-server', project, scratch: home, named }, cwd);

    const programOf = (argv: string[], { env, firstOnPath }: Setup = {}): Promise<Program> => {
      const PATH = [firstOnPath ?? [], installation.folders].flat().join(delimiter);
      const ours = { ...(!trusted && NO_MODULE_PATHS), ...env };
      return context.program({ argv }, { env: { ...ours, ...custom?.env, PATH } });
    };
    const setup = await language.setUp?.({
      ...installation,
      root: project.root,
      trusted,
      landmarks,
      scratch: home,
      output: async (...argv) => outputOf(await programOf(argv), argv[0]),
    });
    return {
      program: await programOf([installation.program, ...language.command.slice(1)], setup),
      options: merged(setup?.options, custom?.initialization_options) ?? {},
      settings: merged(setup?.settings, custom?.settings) ?? {},
    };
  }

  /** Leaves out what lies in a project, as its node_modules/.bin or virtual environment does, or leads into one. */
  private async runnable(paths: string[]): Promise<string[]> {
    const roots = this.config.settings.lsp.run_project_code ? [] : this.projects.all().map(({ root }) => root);
    const reals = await Promise.all(paths.map(reachable));
    const isOutside = (path?: string): boolean => path !== undefined && !roots.some((root) => isWithin(root, path));
    return paths.filter((path, index) => isOutside(path) && isOutside(reals[index]));
  }
}

async function outputOf(program: Program, name: string): Promise<string> {
  try {
    return await program.probe();
  } catch (error) {
    const message = `${basename(name)} does not work on the runner: ${errorMessage(error)}`;
    throw new DomainError('lsp_unavailable', message, 'Ask the user to mend it, or use search_project_texts.');
  }
}

/** Table by table, so that setting one key does not drop the safe defaults beside it. */
function merged<Value>(base: Value, changes: Value): Value {
  if (!isTable(base) || !isTable(changes)) return changes ?? base;
  const keys = Object.keys({ ...base, ...changes });
  return Object.fromEntries(keys.map((key) => [key, merged(base[key], changes[key])])) as Value;
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
