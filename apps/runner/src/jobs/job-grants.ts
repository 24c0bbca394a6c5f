import { type Access, joinAccess, jsonBytes, sha256Url } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ProgramCommand } from '../programs/command-line.js';
import { Grants } from '../programs/grants.js';
import type { Project } from '../projects/project.js';
import { JobFiles } from './job-files.js';
import type { JobOrder } from './job-order.js';
import { RecordFile, stdinOf } from './supervisor/records.js';

/** Nobody reads more than this before they answer, and every job would keep a copy. */
const MAX_SHOWN_BYTES = 128 * 1024;

/** What a job ran. */
export interface RecordedCommand {
  root: string;
  /** The same for a rerun, also in a worktree. */
  digest: string;
  /** All of it, for a person, by label. Left out if it is too long. */
  texts?: Record<string, string>;
  /** What it took of the grants that are for one run. */
  once: Access;
}

/** Ties grants to exactly one command. */
@Injectable()
export class JobGrants {
  constructor(
    private readonly files: JobFiles,
    private readonly grants: Grants,
  ) {}

  /** What this job has beyond `Grants.lasting`. Call it before the job's process can have touched its scratch folder. */
  async accessFor(project: Project, order: JobOrder): Promise<Access> {
    if (!this.grants.areAllowed) return {};
    const record = this.recordOf(order.jobId);
    // A job is planned again if its supervisor was away, and is then still the one run.
    const command = record.read() ?? this.describe(project, order);
    command.once = joinAccess(command.once, await this.grants.take(project, command.digest));
    record.tryToWrite(command);
    return joinAccess(command.once, this.grants.boundTo(project, command.digest));
  }

  /** Nothing for a job that never came to start, has expired, or is another project's. */
  commandOf(project: Project, jobId: string): RecordedCommand | undefined {
    const command = this.recordOf(jobId).read();
    return command?.root === project.root ? command : undefined;
  }

  private recordOf(jobId: string): RecordFile<RecordedCommand> {
    return new RecordFile(join(this.files.dir(jobId), 'command.json'));
  }

  private describe({ root }: Project, order: JobOrder): RecordedCommand {
    const { jobId, command, cwd, env, pythonPath, stdin } = order;
    const [dir, scratch] = [this.files.dir(jobId), this.files.scratchDir(jobId)];
    const files = readdirSync(scratch, { withFileTypes: true })
      .flatMap((entry) => (entry.isFile() ? entry.name : []))
      .sort()
      .map((name): [string, string] => [name, readFileSync(join(scratch, name), 'utf8')]);
    const input = stdin === 'file' ? readFileSync(stdinOf(dir), 'utf8') : undefined;
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);

    // The two folders are cut out, not replaced by a mark that a command could also spell.
    const portable = (_key: string, value: unknown): unknown =>
      typeof value === 'string' ? JSON.stringify(value.split(dir).map((part) => part.split(root))) : value;
    const identity = JSON.stringify([command, cwd, variables.toSorted(), pythonPath, stdin, input, files], portable);
    const texts = {
      ...commandText(command),
      ...Object.fromEntries(files.map(([name, text]) => [`Its file ${name}`, readable(name, text)])),
      'In the folder': cwd,
      ...(variables.length > 0 && { 'With the variables': variables.join('\n') }),
      ...(input !== undefined && { 'Its input': input }),
      ...(stdin === 'interactive' && { 'Its input is open': 'The agent can type anything into it while it runs.' }),
    };
    const digest = sha256Url(identity);
    return { root, digest, texts: jsonBytes(texts) > MAX_SHOWN_BYTES ? undefined : texts, once: {} };
  }
}

function commandText(command: ProgramCommand): Record<string, string> {
  if ('argv' in command) return { Command: command.argv.map(asWord).join(' ') };
  const shell = [command.program, command.login && 'login shell'].filter(Boolean).join(', ');
  return { [shell ? `Command (${shell})` : 'Command']: command.shell };
}

/** A check's plan is one long line, in which nobody would find its commands. Only the runner writes JSON here. */
function readable(name: string, text: string): string {
  return name.endsWith('.json') ? JSON.stringify(JSON.parse(text), null, 2) : text;
}

function asWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
