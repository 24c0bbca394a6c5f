import { DomainError } from '@farhand/protocol';

export const RESOURCE_SCHEME = 'webcodex-resource://';
export const RESOURCE_KINDS = ['project', 'file', 'goal', 'artifact'] as const;
type Kind = (typeof RESOURCE_KINDS)[number];

/** `owner` is a project's selector or a goal's id. A URI grants nothing: access is checked at each read. */
export function resourceUri(kind: Kind, owner: string, path?: string): string {
  return RESOURCE_SCHEME + [kind, owner, ...(path?.split('/') ?? [])].map(encodeURIComponent).join('/');
}

export function parseResourceUri(uri: string): { kind: Kind; owner: string; path: string } {
  try {
    const [given, owner, ...segments] = uri.slice(RESOURCE_SCHEME.length).split('/').map(decodeURIComponent);
    const kind = RESOURCE_KINDS.find((known) => known === given);
    const needsPath = kind === 'file' || kind === 'artifact';
    if (uri.startsWith(RESOURCE_SCHEME) && kind && owner && needsPath === segments.length > 0)
      return { kind, owner, path: segments.join('/') };
  } catch {
    // A broken escape is refused as any other fault is.
  }
  throw new DomainError('invalid_arguments', 'That is not a resource URI.', 'search_webcodex_resources gives them.');
}
