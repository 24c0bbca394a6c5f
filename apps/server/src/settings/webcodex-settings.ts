import { LIFETIME } from '@farhand/oauth';
import { DomainError } from '@farhand/protocol';
import { ServerSettings } from './server-settings.js';

/** The command line reads these itself. */
const READ_ELSEWHERE = ['ENV_FILE', 'KEY', 'LOG_LEVEL', 'SANDBOX_OPTIONAL', 'SHARE_DATABASE_URL', 'URL'];

/** To ignore one of these gives nobody more than WebCodex would. */
const HARMLESS = [
  // They only let more in, or ask for what Farhand always does.
  /^(ALLOW_ANONYMOUS|QUIC_\w+|OAUTH2_(ISSUER|REQUIRE_PKCE|SHARED_KEY_BRIDGE|TRUSTED_MCP_FILE_CLIENT_IDS))$/,
  // They tune results, logs and waits.
  /^(MCP_COMPACT_SCHEMAS|ACTION_COMPACT_RESPONSES|TOOL_REQUEST_TRACE|JOB_RECOVERY_GRACE_SECS|CONSOLE_ASSETS_DIR)$/,
  // They are for a client or a runner, and may be in the same shell or file.
  /^(MCP_BEARER|PAT|ACCOUNT_CREDENTIAL|(USER|AGENT|RUNNER)_TOKEN|(AGENT|RUNNER)_CONFIG|\w+_BIN)$/,
  /^(GOPLS|PYRIGHT|RUST_ANALYZER|TYPESCRIPT_LANGUAGE_SERVER)$/,
  // They are for WebCodex's build and its compose file.
  /^(BUILT_AT|GIT_COMMIT|GIT_DIRTY|HOST_IP|HOST_PORT|IMAGE_TAG)$/,
];

interface Restriction {
  /** Whether this value asks for nothing that Farhand does not do. */
  isMet?: (value: string) => boolean;
  /** What Farhand has in its place. */
  instead: string;
}

const BY_SCOPES = "limit tools by a token's scopes";
const ALWAYS_AUDITED: Restriction = {
  isMet: (value) => /^(1|true|yes|on)$/i.test(value),
  instead: 'every change and command is audited',
};

const lifetime = (seconds: number): Restriction => ({
  isMet: (value) => Number(value) >= seconds,
  instead: `it is fixed at ${seconds}`,
});

const RESTRICTIONS: Record<string, Restriction | undefined> = {
  PERMISSION_MODE: { instead: 'use AUTHORITY_MODE' },
  MCP_TOOL_EXPOSURE: { instead: BY_SCOPES },
  MCP_MODEL_SURFACE: { isMet: (value) => value === 'full-operator-v1', instead: BY_SCOPES },
  ACTIVITY: ALWAYS_AUDITED,
  ACTIVITY_COMMAND_PREVIEW: ALWAYS_AUDITED,
  ACTIVITY_MAX_ROWS: { instead: 'use AUDIT_RETENTION_DAYS' },
  OAUTH2_ACCESS_TOKEN_TTL_SECS: lifetime(LIFETIME.accessToken),
  OAUTH2_REFRESH_TOKEN_TTL_SECS: lifetime(LIFETIME.refreshToken),
  OAUTH2_AUTH_CODE_TTL_SECS: lifetime(LIFETIME.code),
};

/** WebCodex gains settings faster than this file does, and a new one may be a limit. */
const UNKNOWN: Restriction = { instead: 'Farhand does not know it' };

/** Stops a server that would allow more than its `WEBCODEX_` settings say. They come by their names without the prefix. */
export function requireHonoured(settings: ReadonlyMap<string, string>): void {
  const honoured = [...Object.keys(new ServerSettings()), ...READ_ELSEWHERE];
  const ignored = [...settings].flatMap(([name, value]) => {
    if (honoured.includes(name) || HARMLESS.some((pattern) => pattern.test(name))) return [];
    const { isMet, instead } = RESTRICTIONS[name] ?? UNKNOWN;
    return isMet?.(value) ? [] : [`WEBCODEX_${name} (${instead})`];
  });
  if (ignored.length === 0) return;
  throw new DomainError(
    'invalid_arguments',
    `These settings may restrict the server, and Farhand would ignore them: ${ignored.join('; ')}.`,
    'Unset each one that you can do without, and start again.',
  );
}
