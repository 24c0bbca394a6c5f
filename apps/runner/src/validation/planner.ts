import {
  type CheckId,
  type CheckRequest,
  DomainError,
  MAX_CHECK_STEPS,
  type Selection,
  isAction,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { Git } from '../git/git.js';
import type { Project } from '../projects/project.js';
import { type StepRequest, unsupported } from './adapters/adapter.js';
import { CHECKS_FILE, type DeclaredCheck, commandLine, parseChecksFile } from './checks-file.js';
import type { Build, Step } from './driver/plan.js';
import { PackageGraph } from './package-graph.js';
import { ADAPTERS, type Package, Packages } from './packages.js';
import { choosePackages } from './selection.js';
import { type Source, WorkingSource } from './source.js';

interface Planned {
  steps: Step[];
  timeoutSecs?: number;
}

/** Turns a request into commands. The caller picks among the project's checks, and never supplies a command. */
@Injectable()
export class Planner {
  constructor(private readonly config: RunnerConfig) {}

  async plan(project: Project, given: CheckRequest): Promise<Planned> {
    const cwd = await existing(project, given.cwd, 'folder');
    const files = given.files && (await Promise.all(given.files.map((file) => existing(project, file, 'file'))));
    const request = { ...given, cwd, files };
    const { action, adapter } = request;
    const source = new WorkingSource(project);
    const text = (await source.text(CHECKS_FILE)) ?? '';
    const { checks } = parseChecksFile(text);

    const declared = checks.get(action);
    const narrowed = cwd !== '.' || (adapter ?? request.filter ?? files ?? request.packages) !== undefined;
    if (declared && !narrowed) return this.planDeclared(project, action, declared, text);
    if (!isAction(action)) {
      throw declared
        ? unsupported(
            `"${action}" is a declared check, which runs as it is written.`,
            'Leave out cwd, adapter, scope and filter.',
          )
        : unsupported(
            `${CHECKS_FILE} declares no check called "${action}".`,
            checks.size > 0 ? `Choose from: ${[...checks.keys()].join(', ')}` : 'Give an action instead.',
          );
    }

    const chosen = await choosePackages(new Packages(source, adapter && [ADAPTERS[adapter]]), request, action);
    if (chosen.length > MAX_CHECK_STEPS) {
      const problem = `That is ${chosen.length} packages, and one check takes at most ${MAX_CHECK_STEPS}.`;
      throw new DomainError('too_large', problem, 'Narrow it with scope.packages.');
    }
    const steps = chosen.map((one) => stepOf(project, one, { ...request, action }, one.targets));
    return { steps: await Promise.all(steps) };
  }

  /** A whole check, as one version of the source has it. Nothing if that version has no such check. */
  async planWhole(project: Project, source: Source, { action, adapter, dir }: CheckId): Promise<Planned | undefined> {
    if (adapter && isAction(action)) {
      const one = { adapter: ADAPTERS[adapter], source, dir };
      if (!(await one.adapter.has(one, action))) return undefined;
      return { steps: [await stepOf(project, one, { action, cwd: dir, requireTests: false }, [])] };
    }
    const text = (await source.text(CHECKS_FILE)) ?? '';
    const declared = parseChecksFile(text).checks.get(action);
    return declared && this.planDeclared(project, action, declared, text);
  }

  private async planDeclared(project: Project, name: string, declared: DeclaredCheck, text: string): Promise<Planned> {
    if (!this.config.settings.policy.allow_raw_shell && !(await isCommitted(project, name, declared))) {
      throw new DomainError(
        'permission_denied',
        `This runner allows no free-form commands (allow_raw_shell = false), and the check "${name}" is not as committed.`,
        `Ask the user to commit ${CHECKS_FILE}.`,
      );
    }
    const { command, junit, timeout_secs: timeoutSecs } = declared;
    const cwd = await existing(project, declared.cwd, 'folder');
    const step: Step = {
      check: { action: name, dir: '.' },
      command: commandLine(declared),
      argv: typeof command === 'string' ? ['sh', '-c', command] : command,
      cwd: join(project.root, cwd),
      env: { FARHAND_JUNIT: '{reports}/junit.xml' },
      format: 'declared',
      declaredIn: { path: join(project.root, CHECKS_FILE), text },
      junit: junit && (await project.resolve(posix.join(cwd, junit))).real,
    };
    return { steps: [step], timeoutSecs };
  }
}

async function stepOf(
  project: Project,
  one: Package,
  request: StepRequest['request'],
  targets: string[],
): Promise<Step> {
  const { adapter, source, dir } = one;
  const siblings = await siblingsOf(one);
  const invocation = await adapter.invocation({ source, dir, targets, siblings, root: project.root, request });
  const check = { action: request.action, adapter: adapter.name, dir };
  return { ...invocation, check, cwd: join(project.root, dir), selection: compact(invocation.selection) };
}

/** The builds whose output a check's tests load. */
export async function buildsFor(
  { root }: Project,
  source: Source,
  { action, adapter, dir }: CheckId,
): Promise<Build[]> {
  if (!adapter || action !== 'test') return [];
  const one = { adapter: ADAPTERS[adapter], source, dir };
  return (await one.adapter.builds?.({ source, dir, root, siblings: await siblingsOf(one) })) ?? [];
}

async function siblingsOf(one: Package): Promise<Package[]> {
  return (await PackageGraph.of(one.source)).dependenciesOf(one);
}

/** A model can edit the checks file, but without a shell it cannot commit: what is committed is a person's. */
async function isCommitted(project: Project, name: string, declared: DeclaredCheck): Promise<boolean> {
  const { exitCode, stdout } = await new Git(project.root).attempt(['cat-file', 'blob', `HEAD:./${CHECKS_FILE}`]);
  if (exitCode !== 0) return false;
  return isDeepStrictEqual(parseChecksFile(new TextDecoder().decode(stdout)).checks.get(name), declared);
}

async function existing(project: Project, given: string, kind: 'file' | 'folder'): Promise<string> {
  const { real, realPath } = await project.resolve(given);
  const stats = await stat(real).catch((error: unknown) => {
    throw fileError(error, given);
  });
  if (stats.isDirectory() === (kind === 'folder')) return realPath;
  throw new DomainError(
    kind === 'file' ? 'not_file' : 'not_directory',
    `${realPath} is not a ${kind}.`,
    `Name a ${kind}.`,
  );
}

/** No selection at all is what marks a run as the whole check. */
function compact(selection: Selection = {}): Selection | undefined {
  const entries = Object.entries(selection).filter(([, value]) => (value as string | string[] | undefined)?.length);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
