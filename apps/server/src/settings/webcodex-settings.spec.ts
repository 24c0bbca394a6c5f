import { expect, it } from '@jest/globals';
import { readSettings } from './server-settings.js';
import { requireHonoured } from './webcodex-settings.js';

const start = (settings: Record<string, string>) => () => requireHonoured(new Map(Object.entries(settings)));

it.each([
  ['PERMISSION_MODE', 'require_approval', 'use AUTHORITY_MODE'],
  ['MCP_TOOL_EXPOSURE', '{"adaptive":{"goals":false}}', "limit tools by a token's scopes"],
  ['MCP_MODEL_SURFACE', 'local-coding-v1', "limit tools by a token's scopes"],
  ['ACTIVITY_COMMAND_PREVIEW', '0', 'every change and command is audited'],
  ['OAUTH2_ACCESS_TOKEN_TTL_SECS', '3599', 'it is fixed at 3600'],
  ['OAUTH2_AUTH_CODE_TTL_SECS', 'soon', 'it is fixed at 60'],
  ['CONNECTOR_SURFACE', 'task-v1', 'Farhand does not know it'],
  ['AUTHORITY_MOD', 'restricted', 'Farhand does not know it'],
])('WEBCODEX_%s=%s stops the start', (name, value, instead) => {
  expect(start({ [name]: value })).toThrow(`: WEBCODEX_${name} (${instead}).`);
});

it('lets pass what is honoured, already met, or no restriction', () => {
  const settings = {
    ...{ AUTHORITY_MODE: 'restricted', ADDR: '0.0.0.0:8080', ENV_FILE: '/etc/webcodex/webcodex.env' },
    ...{ MCP_MODEL_SURFACE: 'full-operator-v1', ACTIVITY: 'True', OAUTH2_ACCESS_TOKEN_TTL_SECS: '3600' },
    ...{ QUIC_ENABLED: 'true', ALLOW_ANONYMOUS: 'false', MCP_BEARER: 'made-up', GOPLS: '/usr/bin/gopls' },
  };
  expect(start(settings)).not.toThrow();
});

it('reads the authority mode in any letter case, and refuses one that it does not know', () => {
  const read = (mode: string) => readSettings((name) => (name === 'AUTHORITY_MODE' ? mode : undefined));
  expect(read('Restricted').AUTHORITY_MODE).toBe('restricted');
  expect(() => read('audit_only')).toThrow(/AUTHORITY_MODE must be one of .*trusted_agent, restricted/);
});
