/** What the team calls this server. */
export abstract class InstanceName {
  abstract readonly text: string;
}
