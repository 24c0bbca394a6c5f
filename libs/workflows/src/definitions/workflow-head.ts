import type { WorkflowFile } from '../format/workflow.schema.js';
import type { YamlFile } from './yaml-file.js';

/** A `workflow.yaml` on its own. */
export interface WorkflowHead {
  id: string;
  yaml: YamlFile;
  definition: WorkflowFile;
}
