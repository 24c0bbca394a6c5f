import { DomainError } from '@farhand/protocol';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parsePort } from '../commands/listen-options.js';
import type { CheckOptions } from './check.js';
import type { CensusOptions, Common, Outcome, WalkOptions } from './measures.js';
import type { ProfileOptions } from './profile.js';
import type { ServeOptions } from './serve-settings.js';

const COULD_NOT_MEASURE = 2;
const STATUSES = ['running', 'active', 'blocked', 'completed', 'all'];
const ROOT = 'the folder of definitions';

const measures = (): Promise<typeof import('./measures.js')> => import('./measures.js');
const collect = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').map((item) => item.trim()),
];
const repeat = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addWorkflowCommands(program: Command): void {
  const workflow = program.command('workflow').description('serve, check and measure workflows');
  const measuring = (
    name: string,
    description: string,
    root = `${ROOT} (default: $WORKFLOWS_DIR, or .farhand/workflows)`,
  ): Command =>
    workflow
      .command(name)
      .description(description)
      .option('--root <dir>', root)
      .option('--json', 'print the result as one JSON line')
      // 1 means findings, so a mistyped flag must not exit with it.
      .exitOverride(({ exitCode }) => process.exit(exitCode && COULD_NOT_MEASURE));

  workflow
    .command('serve')
    .description("serve workflow-server's tools, for one person")
    .option('--root <dir>', `${ROOT} (default: $WORKFLOW_DIR)`)
    .addOption(new Option('--workflow-dir <dir>', 'the same as --root').conflicts('root'))
    .option('--workspace <dir>', 'planning folders go under it (default: $WORKFLOW_WORKSPACE, or the current folder)')
    .option('--repo <repo>', 'the same for a checkout, or for owner/name, whose folder is then under --data')
    .option('--install-dir <dir>', "workflow-server's folder, with workflows/ and projects/<name> in it")
    .option('--transport <name>', 'stdio or http (default: $TRANSPORT, or stdio)')
    .option('--host <host>', 'address to listen on for http (default: $HOST, or 127.0.0.1)')
    .option('--port <port>', 'port to listen on for http; 0 takes any free one (default: $PORT, or 3000)', parsePort)
    .option('--data <dir>', 'where runs are kept')
    .addOption(
      new Option('--enforcement <mode>', 'what to do about a broken rule')
        .choices(['refuse', 'warn'])
        .default('refuse')
        .env('FARHAND_WORKFLOW_ENFORCEMENT'),
    )
    .option('--json', 'print one JSON line when ready; over stdio, on stderr')
    .action(async (options: ServeOptions) => (await import('./serve.js')).serve(options));

  measuring('check', 'run the guards; exit with 0 if clean, 1 on findings, 2 if it could not measure')
    .option('--only <guards>', 'only these, separated by commas', collect)
    .option('--enable <guards>', 'also these guards of house style, or house-style for all of them', collect)
    .option('--base <ref>', 'report only what was added or fixed since this Git ref')
    .option('--ledger <file>', 'the triage ledger (default: triage.json in the root)')
    .option('--verbose', "also list each guard's counts, and the findings that the ledger hides")
    .option('--emit-untriaged', 'print the findings that have no verdict as a JSON list, and exit with 0')
    .option('--corpus-only', 'changes nothing: every guard reads only the root')
    .action((options: CheckOptions) => report(options, async () => (await import('./check.js')).check(options)));

  measuring('walk', 'run a workflow with a robot, and count what it is sent')
    .argument('<id>', 'the workflow')
    .addOption(
      new Option('--mode <mode>', 'one context throughout, or a new worker for each batch')
        .choices(['reference', 'fresh'])
        .default('reference'),
    )
    .option('--context-tokens <n>', "each agent's window", positive, 200_000)
    .option('--choose <checkpoint=option>', 'answer this, in place of the default', collect)
    .option('--every-branch', 'also fetch for the steps that other results would have led to')
    .option('--redispatch', 'also measure sending each activity twice')
    .option('--min-saving-pct <percent>', 'the same, and exit with 3 if the second time saves less', notNegative)
    .option('--label <text>', 'a name for this walk in the result', 'run')
    .option('--no-compare', 'leave out the comparison with the baseline')
    .option('--gate [file]', 'exit with 3 if it grew past the baseline (default: walk-baseline.json in the root)')
    .option('--tolerance <percent>', 'the growth that --gate allows', notNegative, 1)
    .addOption(new Option('--save-baseline [file]', 'record this walk as the baseline').conflicts('gate'))
    .action((id: string, options: WalkOptions) => report(options, async () => (await measures()).walk(id, options)));

  measuring('census', 'count the runs in flight', 'definitions to compare the runs with')
    .option('--data <dir>', 'the data folder of `workflow serve` or of a server')
    .option('--workflow <id>', 'only this one')
    .option('--status <status>', `one or more of ${STATUSES.join(', ')} (default: running)`, statuses)
    .option('--list', 'list each run')
    .action((options: CensusOptions) => report(options, async () => (await measures()).census(options)));

  measuring(
    'profile',
    "split a Claude Code session's tokens between orchestrator and workers",
    'where to look for a session id (default: ~/.claude/projects)',
  )
    .argument('[transcript]', "a session's .jsonl file, or its id")
    .option('--transcript <file>', "a file to list in workflow-server's form; may be repeated", repeat)
    .option('--session <id>', 'the same for each session whose id begins so', repeat)
    .addOption(new Option('--projects-dir <dir>', 'the same as --root').conflicts('root'))
    .addOption(
      new Option(
        '--window <span>',
        'how much of a session (default: full for the argument, startup for a list)',
      ).choices(['startup', 'full']),
    )
    .action((transcript: string | undefined, options: ProfileOptions) =>
      report(options, async () => (await import('./profile.js')).profile(transcript, options)),
    );

  workflow
    .command('schemas')
    .description('write the JSON Schemas, for editors')
    .argument('<dir>', 'where to')
    .action(async (dir: string) => (await measures()).writeSchemas(dir));
}

async function report({ json }: Common, measure: () => Promise<Outcome>): Promise<void> {
  try {
    const { facts, text, exitCode = 0 } = await measure();
    // Definitions and transcripts are other people's text, so nothing in them may steer the terminal.
    const safe = text?.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, '\uFFFD');
    console.log(json ? JSON.stringify(facts) : (safe ?? JSON.stringify(facts, null, 2)));
    process.exitCode = exitCode;
  } catch (error) {
    if (json) console.log(JSON.stringify({ error: error instanceof DomainError ? error.explanation : String(error) }));
    console.error(error instanceof DomainError ? `farhand: ${error.explanation}` : error);
    process.exitCode = COULD_NOT_MEASURE;
  }
}

function statuses(text: string, earlier?: string[]): string[] {
  const all = collect(text, earlier);
  if (all.every((status) => STATUSES.includes(status))) return all;
  throw new InvalidArgumentError(`Give one of ${STATUSES.join(', ')}.`);
}

function positive(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function notNegative(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number such as 1 or 0.5.');
  return Number(text);
}
