import { DomainError, type ErrorKind } from '@farhand/protocol';
import { z } from 'zod';
import { findProgram } from '../../../runner/src/programs/find-program.js';
import { type Finding, fail, ok, warn } from './report.js';
import type { ServerClient } from '../server-client.js';

// Through sh, because the project's shell profile may name a shell with another syntax.
const SHOW_PATH = `/bin/sh -c 'printf "\\nPATH=%s\\nnode=%s\\ngit=%s\\n" "$PATH" "$(command -v node)" "$(command -v git)"'`;
const PROGRAMS = ['node', 'git'];
/** Somebody chose these, so they are no fault of the setup. */
const HELD_BACK: ErrorKind[] = ['permission_denied', 'insufficient_scope', 'policy_denied', 'approval_pending'];

const Ran = z.object({ exit_code: z.int().nullish(), stdout_tail: z.string().default('') });

/**
 * Asks the running runner, since a service's PATH is seldom the terminal's. `isLocal` says that the runner is meant
 * to be this machine's, so that its programs should be the ones that this terminal finds.
 */
export async function checkCommands(server: ServerClient, project: string, isLocal: boolean): Promise<Finding> {
  const ran = await server.call('run_shell', { project, command: SHOW_PATH }, Ran).catch((error: unknown) => {
    if (error instanceof DomainError && HELD_BACK.includes(error.kind)) return error;
    throw error;
  });
  const here = await terminalFacts();
  if (ran instanceof DomainError) {
    return { status: 'skip', detail: `${ran.message} A runner started from this terminal would have:`, facts: here };
  }
  if (typeof ran.exit_code !== 'number') {
    return warn('A command is still waiting or running.', 'Let some jobs end, or raise max_concurrent_jobs.');
  }
  const valueOf = (name: string): string | undefined => new RegExp(`^${name}=(.*)$`, 'm').exec(ran.stdout_tail)?.[1];
  if (valueOf('PATH') === undefined) return fail('A command printed nothing.', "Check the runner's shell profile.");

  const facts = Object.fromEntries(['PATH', ...PROGRAMS].map((name) => [name, valueOf(name) || 'not found']));
  const differing = isLocal ? PROGRAMS.filter((name) => facts[name] !== here[name]) : [];
  if (differing.length === 0) return { ...ok('A command runs.'), facts };
  const detail = `A command runs, but this terminal has ${differing.map((name) => `${name}: ${String(here[name])}`).join(', ')}.`;
  return {
    ...warn(detail, 'If that is the one you want, restart the runner or run farhand service from here.'),
    facts,
  };
}

async function terminalFacts(): Promise<Record<string, string | undefined>> {
  const facts: Record<string, string | undefined> = { PATH: process.env.PATH };
  for (const name of PROGRAMS) facts[name] = (await findProgram(name)) ?? 'not found';
  return facts;
}
