import { describe, expect, test } from '@jest/globals';
import { checkGuards, requireRole, requireScopes, roleNeededFor } from './guards.js';

function refusalOf(guard: () => void) {
  try {
    guard();
  } catch (error) {
    return error;
  }
}

describe('scopes', () => {
  const refusal = (held, needed) => refusalOf(() => requireScopes({ scopes: held }, needed));

  test.each([
    [[], [], undefined],
    [['project:read', 'job:run'], ['job:run'], undefined],
    [['project:write'], ['project:read'], 'This token lacks project:read.'],
    [['project:read'], ['project:read', 'job:run'], 'This token lacks job:run.'],
    [[], ['project:read', 'job:run'], 'This token lacks project:read and job:run.'],
  ])('a token with %j, for a tool that needs %j: %s', (held, needed, message) => {
    expect(refusal(held, needed)?.message).toBe(message);
  });

  test('a refusal names all that the tool needs', () => {
    expect(refusal(['project:read'], ['project:read', 'job:run'])).toMatchObject({
      kind: 'insufficient_scope',
      details: { required_scopes: ['project:read', 'job:run'] },
    });
  });
});

describe('roles', () => {
  test.each([
    [{ scopes: [] }, 'viewer'],
    [{ scopes: ['project:read', 'session:collaborate'] }, 'viewer'],
    [{ scopes: ['project:read', 'project:write'] }, 'developer'],
    [{ scopes: ['job:run'] }, 'developer'],
    [{ scopes: ['project:write'], role: 'maintainer' }, 'maintainer'],
    [{ scopes: ['job:run'], role: 'viewer' }, 'viewer'],
  ])('a tool with %j takes a %s', (spec, role) => {
    expect(roleNeededFor(spec)).toBe(role);
  });

  test.each([
    ['viewer', ['viewer']],
    ['developer', ['viewer', 'developer']],
    ['maintainer', ['viewer', 'developer', 'maintainer']],
  ])('a %s may do what takes one of %j', (role, allowed) => {
    const may = (needed) => !refusalOf(() => requireRole({ id: 'app', role }, needed));
    expect(['viewer', 'developer', 'maintainer'].filter(may)).toEqual(allowed);
  });

  test('a refusal names both roles', () => {
    expect(refusalOf(() => requireRole({ id: 'app', role: 'viewer' }, 'developer'))).toMatchObject({
      kind: 'permission_denied',
      message: 'You are a viewer of app, and this takes a developer.',
      details: { required_role: 'developer' },
    });
  });
});

describe("a session's guards", () => {
  const [OK, GUARD, CLOSED, DENIED] = [undefined, 'session_guard_denied', 'session_closed', 'permission_denied'];
  const refusal = (session, spec) => refusalOf(() => checkGuards(session, { name: 'some_tool', ...spec }));

  test.each([
    // The columns are the effects read, record, create, edit and command.
    [{}, {}, [OK, OK, OK, OK, OK]],
    [{ denyWrite: true }, {}, [OK, OK, GUARD, GUARD, OK]],
    [{ denyShell: true }, {}, [OK, OK, OK, OK, GUARD]],
    [{ denyWrite: true, denyShell: true }, {}, [OK, OK, GUARD, GUARD, GUARD]],
    [{ closed: true }, {}, [OK, CLOSED, CLOSED, CLOSED, CLOSED]],
    [{ closed: true }, { allowedWhenClosed: true }, [OK, OK, OK, OK, OK]],
    [{ closed: true, denyShell: true }, { allowedWhenClosed: true }, [OK, OK, OK, OK, GUARD]],
    [{ isOnlyWatched: true }, {}, [OK, DENIED, DENIED, DENIED, DENIED]],
    [{ isOnlyWatched: true, closed: true }, { allowedWhenClosed: true }, [OK, DENIED, DENIED, DENIED, DENIED]],
  ])('%j, for a tool with %j', (session, spec, kinds) => {
    const effects = ['read', 'record', 'create', 'edit', 'command'];
    expect(effects.map((effect) => refusal(session, { ...spec, effect })?.kind)).toEqual(kinds);
  });

  test.each([
    ['edit', 'This session was opened without write tools, so some_tool is refused.'],
    ['command', 'This session was opened without command tools, so some_tool is refused.'],
  ])('a refused %s is told which guard it met', (effect, message) => {
    expect(refusal({ denyWrite: true, denyShell: true }, { effect }).message).toBe(message);
  });
});
