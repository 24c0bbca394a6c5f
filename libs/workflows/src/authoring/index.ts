export { takeCensus } from './census.js';
export { type CheckReport, check } from './check/check.js';
export { GUARDS } from './check/guards.js';
export { SCHEMA_NAMES, jsonSchemaOf } from '../format/json-schemas.js';
export { profileTranscript } from './profile.js';
export { readLibrary } from './read-library.js';
export { compareWithBaseline, saveBaseline } from './walk/baseline.js';
export { Robot, type WalkReport } from './walk/robot.js';
export { PretendedSession } from './walk/pretended-session.js';
