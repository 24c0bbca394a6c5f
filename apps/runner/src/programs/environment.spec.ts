import { expect, it } from '@jest/globals';
import { commandEnvironment, secretValues } from './environment.js';

it("drops a variable that holds one of Farhand's credentials, whatever its name", () => {
  const inherited = { HEADER: 'Bearer own-credential', PATH: '/opt/node/bin' };
  const environment = commandEnvironment(inherited, { COPY: 'own-credential' }, ['own-credential']);
  expect(JSON.stringify(environment)).not.toContain('own-credential');
  expect(environment.PATH).toBe('/opt/node/bin');
});

it.each(['GITHUB_TOKEN', 'AWS_SECRET_ACCESS_KEY', 'PGPASSWORD', 'npm_config__authToken', 'DB_PASS'])(
  'masks %s',
  (name) => {
    expect(secretValues({ [name]: 'long-enough', SHORT_TOKEN: 'true' }, [])).toEqual(['long-enough']);
  },
);

it.each(['PATH', 'KEYBOARD', 'TOKEN_FILE', 'SSH_AUTH_SOCK', 'TOKENIZERS_MODE', 'GIT_CONFIG_KEY_0'])(
  'shows %s',
  (name) => {
    expect(secretValues({ [name]: 'long-enough' }, [])).toEqual([]);
  },
);
