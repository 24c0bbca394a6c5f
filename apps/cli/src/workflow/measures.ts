import { DomainError, PROJECT_WORKFLOWS } from '@farhand/protocol';
import { type Comparison, type Gate, type WalkReport, loadAuthoring } from '@farhand/workflows';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { asTable } from '../admin/table.js';
import { Environment, variable } from '../environment.js';
import { startLogging } from '../logging.js';
import { ensureSqlite } from '../sqlite/install.js';
import { dataDirOf, openLocalApp } from './local-app.js';

const authoring = await loadAuthoring();

export interface Outcome {
  facts: object;
  /** Without it, the facts are printed as JSON. */
  text?: string;
  exitCode?: number;
}

export interface Common {
  root?: string;
  json?: boolean;
}

export type CensusOptions = Common & { data?: string; workflow?: string; status?: string[]; list?: boolean };

export interface WalkOptions extends Common {
  mode: 'fresh' | 'reference';
  contextTokens: number;
  choose?: string[];
  everyBranch?: boolean;
  redispatch?: boolean;
  gate?: string | true;
  tolerance: number;
  saveBaseline?: string | true;
  minSavingPct?: number;
  label: string;
  compare: boolean;
}

export function rootOf({ root }: Common): string {
  return root ?? variable('WORKFLOWS_DIR') ?? PROJECT_WORKFLOWS;
}

export async function walk(id: string, options: WalkOptions): Promise<Outcome> {
  startLogging('error');
  const root = resolve(rootOf(options));
  const library = await authoring.readLibrary(root);
  const session = new authoring.PretendedSession();
  const choices = new Map(options.choose?.map(choiceOf));
  const scratch = mkdtempSync(join(tmpdir(), 'farhand-walk-'));
  const report = await (async () => {
    const app = await openLocalApp(scratch, {
      root,
      enforce: true,
      evidence: session.evidence,
      workspace: '/walk',
      makesNoFolders: true,
    });
    const robot = new authoring.Robot(app, library, session, {
      ...options,
      choices,
      redispatch: options.redispatch ?? options.minSavingPct !== undefined,
    });
    return robot.walk(id).finally(() => app.close());
  })().finally(() => rmSync(scratch, { recursive: true }));

  const { completed, error, activities, characters, calls, contexts, redispatch } = report;
  const { label, minSavingPct } = options;
  const { vsReference, gate } = completed ? againstBaseline(report, root, options) : {};
  const savingGate =
    redispatch && minSavingPct !== undefined
      ? {
          minimum: minSavingPct,
          passed: 100 * (redispatch.fresh - redispatch.by_reference) >= minSavingPct * redispatch.fresh,
        }
      : undefined;
  const lines = [
    `${id}: ${activities.join(' > ')}`,
    completed
      ? `characters: ${characters}, calls: ${calls}, contexts: ${contexts}`
      : `It did not complete. ${error ?? ''}`,
    redispatch &&
      `Sent again, its activities take ${redispatch.by_reference} characters in place of ${redispatch.fresh}.`,
    savingGate?.passed === false && `That saves less than the ${savingGate.minimum}% of --min-saving-pct.`,
    vsReference &&
      `deliveryCostIndex of ${label}: ${vsReference.deliveryCostIndex.relative}, where the baseline is 100.`,
    gate &&
      `${gate.change_percent}% on the baseline of ${gate.baseline}${gate.passed ? '.' : ': too much. If it is meant, record it with --save-baseline.'}`,
  ];
  return {
    facts: { label, ...report, vsReference, gate, saving_gate: savingGate },
    text: lines.filter(Boolean).join('\n'),
    exitCode: !completed ? 2 : gate?.passed === false || savingGate?.passed === false ? 3 : 0,
  };
}

function againstBaseline(
  report: WalkReport,
  root: string,
  options: WalkOptions,
): { vsReference?: Comparison; gate?: Gate } {
  const { gate, saveBaseline, compare, minSavingPct, tolerance } = options;
  const named = [gate, saveBaseline].find((flag) => typeof flag === 'string');
  const file = named ?? join(root, 'walk-baseline.json');
  const vsReference = compare ? authoring.compareWithBaseline(file, report) : undefined;
  if (saveBaseline) authoring.saveBaseline(file, report);
  if (vsReference) return { vsReference, gate: gate ? authoring.gateOn(vsReference, tolerance) : undefined };
  // Beside --min-saving-pct, workflow-server's scripts pass --gate for the saving alone.
  if (!gate || (gate === true && minSavingPct !== undefined)) return {};
  if (!compare)
    throw new DomainError('invalid_arguments', '--no-compare leaves --gate nothing to compare.', 'Leave one out.');
  throw new DomainError(
    'not_found',
    `${file} has no baseline for ${report.workflow} in ${report.mode} mode.`,
    'Record one with --save-baseline.',
  );
}

function choiceOf(text: string): [string, string] {
  const [, checkpoint, option] = /^(.+)=(.+)$/.exec(text) ?? [];
  if (checkpoint && option) return [checkpoint, option];
  throw new DomainError('invalid_arguments', `--choose ${text} names no option.`, 'Write checkpoint=option.');
}

export async function census({ root, data, list, ...filters }: CensusOptions): Promise<Outcome> {
  const library = root === undefined ? undefined : await authoring.readLibrary(resolve(root));
  const url = data === undefined ? new Environment().get('DATABASE_URL') : undefined;
  if (!url) await ensureSqlite();
  const { runs, ...counts } = await authoring.takeCensus({ ...filters, library, dataDir: dataDirOf(data), url });
  const text = list
    ? asTable(['session_index', 'workflow', 'status', 'activity', 'slug', 'parent', 'updated_at'], runs)
    : asTable(['workflow', 'version', 'status', 'activity', 'runs', ...(library ? ['drift'] : [])], counts.groups);
  return { facts: { ...counts, ...(list && { runs }) }, text };
}

export function writeSchemas(dir: string): void {
  mkdirSync(dir, { recursive: true });
  for (const name of authoring.SCHEMA_NAMES)
    writeFileSync(join(dir, `${name}.schema.json`), `${JSON.stringify(authoring.jsonSchemaOf(name), null, 2)}\n`);
}
