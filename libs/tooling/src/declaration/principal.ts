export const SCOPES = [
  'runtime:read',
  'project:read',
  'project:write',
  'job:run',
  'session:collaborate',
  'communication:read',
  'communication:manage',
  'plugin:inspect',
  'plugin:invoke',
  'plugin:manage',
] as const;
export type Scope = (typeof SCOPES)[number];

/** What someone may do in a project, least first. Each includes those before it. */
export const ROLES = ['viewer', 'developer', 'maintainer'] as const;
export type Role = (typeof ROLES)[number];

export function isAtLeast(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

/** How the audit names a caller. */
export interface Actor {
  name: string;
  /** The id of the token or the OAuth grant. */
  credentialId?: string;
  address?: string;
}

/** Who is calling. Everything durable belongs to `ownerId`, which outlives any one credential. */
export interface Principal extends Actor {
  ownerId: string;
  scopes: readonly Scope[];
  /** Signed in to the console. No token can make this true. */
  isPerson?: true;
}

export type Owner = Pick<Principal, 'ownerId'>;
