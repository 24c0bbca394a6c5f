import { type CheckRequest, DomainError, MAX_CHECK_STEPS, type Selection, isAction } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { Git } from '../git/git.js';
import type { Project } from '../projects/project.js';
import { unsupported } from './adapters/adapter.js';
import { CHECKS_FILE, type DeclaredCheck, commandLine, parseChecksFile } from './checks-file.js';
import type { Step } from './driver/plan.js';
import { PackageGraph } from './package-graph.js';
import { ADAPTERS, Packages } from './packages.js';
import { choosePackages } from './selection.js';
import { WorkingSource } from './source.js';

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
    const graph = await PackageGraph.of(new Packages(source));
    const steps = chosen.map(async (one): Promise<Step> => {
      const { adapter: tool, dir, targets } = one;
      const invocation = await tool.invocation({
        source,
        dir,
        targets,
        siblings: graph.dependenciesOf(one),
        root: project.root,
        request: { ...request, action },
      });
      const check = { action, adapter: tool.name, dir };
      return { ...invocation, check, cwd: join(project.root, dir), selection: compact(invocation.selection) };
    });
    return { steps: await Promise.all(steps) };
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
