import { z } from 'zod';
import { RunState } from '../runs/run-state.js';
import { ActivityFile } from './activity.schema.js';
import { Condition } from './condition.schema.js';
import { RoutineFile } from './routine.schema.js';
import { TechniqueBody } from './technique.schema.js';
import { WorkflowFile } from './workflow.schema.js';

const SCHEMAS = {
  workflow: WorkflowFile,
  activity: ActivityFile,
  routine: RoutineFile,
  condition: Condition,
  technique: TechniqueBody,
  state: RunState,
};

type SchemaName = keyof typeof SCHEMAS;
export const SCHEMA_NAMES = Object.keys(SCHEMAS) as SchemaName[];

/** Draft 7, which is what the editors' YAML language server reads. */
export function jsonSchemaOf(name: SchemaName): object {
  return { title: name, ...z.toJSONSchema(SCHEMAS[name], { target: 'draft-7', io: 'input' }) };
}
