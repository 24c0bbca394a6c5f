import { type CheckReport, loadAuthoring } from '@farhand/workflows';
import { join, resolve } from 'node:path';
import { asTable } from '../admin/table.js';
import { type Common, type Outcome, rootOf } from './measures.js';

export interface CheckOptions extends Common {
  only?: string[];
  enable?: string[];
  base?: string;
  ledger?: string;
  verbose?: boolean;
  emitUntriaged?: boolean;
}

export async function check(options: CheckOptions): Promise<Outcome> {
  const root = rootOf(options);
  const report = await (await loadAuthoring()).check({ ...options, root: resolve(root) });
  if (options.emitUntriaged) return { facts: report.findings.filter(({ verdict }) => !verdict) };

  const { findings, hidden, stale, fixed = [], notes } = report;
  const line = ({ check, kind, site, detail }: CheckReport['findings'][number]): string =>
    `${join(root, site)}: ${detail} [${kind ? `${check}: ${kind}` : check}]`;
  const lines = [
    ...(options.verbose ? [countsByGuard(report), ...hidden.map((each) => `${each.verdict}: ${line(each)}`)] : []),
    ...findings.map(line),
    ...stale.map(({ check, site, detail, reason }) => `stale ledger entry (${reason}): ${site}: ${detail} [${check}]`),
    ...fixed.map((each) => `fixed: ${line(each)}`),
    ...notes,
    summaryOf(report),
  ];
  return {
    facts: { ...report, hidden: options.verbose ? hidden : undefined },
    text: lines.join('\n'),
    exitCode: report.clean ? 0 : 1,
  };
}

function countsByGuard({ guards, findings, hidden }: CheckReport): string {
  const rows = guards.map((guard) => ({
    guard,
    findings: findings.filter(({ check }) => check === guard).length,
    hidden: hidden.filter(({ check }) => check === guard).length,
  }));
  return asTable(['guard', 'findings', 'hidden'], rows);
}

function summaryOf({ findings, stale, fixed = [], harmless, fix_later, guards, workflows }: CheckReport): string {
  const counts = Object.entries({ stale: stale.length, fixed: fixed.length, harmless, 'to fix later': fix_later });
  return [
    `findings: ${findings.length}`,
    ...counts.filter(([, count]) => count > 0).map((count) => count.join(': ')),
    `guards: ${guards.length}`,
    `workflows: ${workflows.length}`,
  ].join(', ');
}
