import { type ServerReport, unlessEmpty } from '@farhand/protocol';
import { z } from 'zod';

/** What an opened session says about navigation. */
export const NavigationView = z.object({
  status: z.enum(['available', 'unavailable']),
  languages: z.array(z.string()).optional(),
  /** Languages of the project whose server is not installed. */
  missing: z.array(z.string()).optional(),
  /** The default tool list has no room for navigation, so this is how a model learns of it. */
  tools: z.array(z.string()).optional(),
});
export type NavigationView = z.infer<typeof NavigationView>;

export function viewNavigation(servers: ServerReport[]): NavigationView {
  const languagesOf = (wanted: (status: ServerReport['status']) => boolean): string[] | undefined =>
    unlessEmpty(servers.filter(({ status }) => wanted(status)).map(({ language }) => language));
  const languages = languagesOf((status) => status !== 'missing' && status !== 'disabled');
  const missing = languagesOf((status) => status === 'missing');
  return languages
    ? { status: 'available', languages, missing, tools: ['goto_definition', 'find_references', 'rename_symbol'] }
    : { status: 'unavailable', missing, tools: missing && ['lsp_status'] };
}
