import { DomainError, fromHome } from '@farhand/protocol';
import { DEFAULT_LIMITS, type Limits, type LocalOptions } from '@farhand/workflows';
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parsePort } from '../commands/listen-options.js';
import { variable } from '../environment.js';
import { describeFolder } from '../locations.js';

/** workflow-server reads these too. Here they would change nothing, which whoever set one should hear. */
const UNSUPPORTED = ['HOST_PROJECTS_ROOT', 'HOST_WORKTREE_ROOT', 'MAX_RESPONSE_CHARS'];
const REPO = /^(?:https?:\/\/[^/]+\/|git@[^:/]+:)?(\w[\w.-]*\/\w[\w.-]*?)(?:\.git)?\/*$/;

export interface ServeOptions {
  root?: string;
  workflowDir?: string;
  workspace?: string;
  repo?: string;
  installDir?: string;
  data?: string;
  transport?: string;
  host?: string;
  port?: number;
  enforcement: 'refuse' | 'warn';
  json?: boolean;
}

export interface Address {
  host: string;
  port: number;
}

interface ServeSettings {
  local: LocalOptions & { root: string };
  /** Absent for stdio. */
  address?: Address;
  ignored: string[];
}

/** Each flag, or else the variable that workflow-server reads for it. */
export function serveSettings(options: ServeOptions, dataDir: string): ServeSettings {
  const install = absolute(options.installDir ?? variable('WORKFLOW_SERVER_INSTALL_DIR'));
  const root =
    absolute(options.root ?? options.workflowDir ?? variable('WORKFLOW_DIR')) ??
    (install && join(install, 'workflows'));
  if (!root) throw invalid('No folder of definitions was named.', 'Give --root, or set WORKFLOW_DIR.');
  const { workspace, repo } = placeOf(options, dataDir, install);
  const engineering = absolute(variable('WORKFLOW_SERVER_ENGINEERING_DIR'));
  return {
    local: {
      ...{ root, repo, enforce: options.enforcement === 'refuse', limits: limitsOf(DEFAULT_LIMITS) },
      workspace: engineering ?? workspace,
      planning: variable('PLANNING_SLUG') ?? (engineering && 'artifacts/planning'),
    },
    address: addressOf(options),
    ignored: UNSUPPORTED.filter((name) => variable(name)),
  };
}

function placeOf(options: ServeOptions, dataDir: string, install?: string): Pick<LocalOptions, 'workspace' | 'repo'> {
  if (options.repo !== undefined && options.workspace === undefined && existsSync(options.repo))
    return { workspace: describeFolder(options.repo).path };
  const given = absolute(options.workspace ?? variable('WORKFLOW_WORKSPACE', 'WORKTREE_ROOT'));
  const named = options.repo ?? variable('WORKFLOW_SERVER_REPO');
  if (named === undefined) return { workspace: describeFolder(given ?? '.').path };

  const repo = REPO.exec(named)?.[1];
  if (!repo)
    throw invalid('--repo is neither owner/name nor its URL.', 'Give one of those, or a folder and no --workspace.');
  // workflow-server's workspace may be a checkout's folder of worktrees, and plans belong to the checkout.
  if (given) return { repo, workspace: describeFolder(basename(given) === '.worktrees' ? dirname(given) : given).path };
  return { repo, workspace: install ? join(install, 'projects', basename(repo)) : join(dataDir, 'projects', repo) };
}

function addressOf({ transport = variable('TRANSPORT') ?? 'stdio', host, port }: ServeOptions): Address | undefined {
  if (transport === 'stdio') return undefined;
  if (transport !== 'http')
    throw invalid(
      `There is no transport ${JSON.stringify(transport)}.`,
      'Give --transport, or TRANSPORT, as stdio or http.',
    );
  try {
    return { host: host ?? variable('HOST') ?? '127.0.0.1', port: port ?? parsePort(variable('PORT') ?? '3000') };
  } catch {
    throw invalid('PORT is not a number from 0 to 65535.', 'Correct it, or give --port.');
  }
}

/** A number outside its range is taken for the nearest end, since scripts written for workflow-server count on that. */
function limitsOf(usual: Limits): Limits {
  return {
    charsPerToken: numberIn('BUNDLE_CHARS_PER_TOKEN', 0, Infinity) ?? usual.charsPerToken,
    inlinedShare: numberIn('BUNDLE_HEADROOM_FRACTION', 0, Infinity) ?? usual.inlinedShare,
    batchShare: numberIn('BATCH_HEADROOM_FRACTION', 0, 1) ?? usual.batchShare,
    batchActivities: numberIn('BATCH_MAX_ACTIVITIES', 1, 100) ?? usual.batchActivities,
    branches: numberIn('FAN_MAX_BRANCHES', 2, usual.branches) ?? usual.branches,
  };
}

function numberIn(name: string, least: number, most: number): number | undefined {
  const given = variable(name);
  if (given === undefined) return undefined;
  if (!Number.isFinite(Number(given))) throw invalid(`${name} is not a number.`, 'Correct it, or unset it.');
  return Math.min(most, Math.max(least, Number(given)));
}

function absolute(path: string | undefined): string | undefined {
  return path ? resolve(fromHome(path)) : undefined;
}

function invalid(cause: string, next: string): DomainError {
  return new DomainError('invalid_arguments', cause, next);
}
