import { ServerReport } from '@farhand/protocol';
import { z } from 'zod';
import { type Finding, ok, skip, warn } from './report.js';
import type { ServerClient } from '../server-client.js';

const Status = z.object({ detected_languages: z.array(z.string()), servers: z.array(ServerReport) });

/** Starts no server. Only navigation needs one, so one that is lacking is no failure. */
export async function checkLanguages(server: ServerClient, projects: string[]): Promise<Finding> {
  const needed = new Map<string, ServerReport>();
  for (const project of projects) {
    const { detected_languages, servers } = await server.call('lsp_status', { project }, Status);
    for (const report of servers) {
      const earlier = needed.get(report.language);
      if (detected_languages.includes(report.language) && !(earlier && isBroken(earlier)))
        needed.set(report.language, report);
    }
  }
  const reports = [...needed.values()];
  if (reports.length === 0) return skip('No project is in a language that has a server.');

  const facts = Object.fromEntries(
    reports.map(({ language, program, status, note }) => [language, `${program}, ${status}${note ? `: ${note}` : ''}`]),
  );
  const broken = reports.filter(isBroken).map(({ language }) => language);
  if (broken.length > 0) {
    const next = "Install or mend its server, on the runner's PATH. Every other tool works without it.";
    return { ...warn(`Navigation does not work for ${broken.join(', ')}.`, next), facts };
  }
  const isOff = reports.every(({ status }) => status === 'disabled');
  return { ...(isOff ? skip('Language servers are turned off.') : ok('No language server is missing.')), facts };
}

function isBroken({ status }: ServerReport): boolean {
  return status === 'missing' || status === 'crashed';
}
