import type { MigrationInterface, QueryRunner } from 'typeorm';

interface Chosen {
  effect?: { transitionTo?: string; exit?: string };
}

interface State {
  visit?: { answers: Chosen[] };
  waiting?: { options: Chosen[] };
}

/** A run keeps copies of its open question and its answers. Each that names an activity now names the exit to it too. */
export class WorkflowExits1798200000026 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    const [first = '', second = ''] = [0, 1].map((at) => schema.connection.driver.createParameter('', at));
    const found = (await schema.query(`SELECT id FROM workflow_runs WHERE state LIKE '%"transitionTo"%'`)) as {
      id: string;
    }[];
    // One at a time, since a state can be a megabyte.
    for (const { id } of found) {
      const [row] = (await schema.query(`SELECT state FROM workflow_runs WHERE id = ${first}`, [id])) as [
        { state: string },
      ];
      const state = JSON.parse(row.state) as State;
      for (const { effect } of [...(state.visit?.answers ?? []), ...(state.waiting?.options ?? [])])
        if (effect) effect.exit = effect.transitionTo;
      await schema.query(`UPDATE workflow_runs SET state = ${first} WHERE id = ${second}`, [JSON.stringify(state), id]);
    }
  }

  /** The version before reads past the added field. */
  down(): Promise<void> {
    return Promise.resolve();
  }
}
