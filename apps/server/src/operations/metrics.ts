import { Bus } from '@farhand/cluster';
import { RunnerHub } from '@farhand/runners';
import { type CallListener, CallObserver, type FinishedCall, type RefusedCall } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import type { Counter, Histogram, Registry } from 'prom-client';
import { ServerSettings } from '../settings/server-settings.js';

const SECONDS = [0.002, 0.01, 0.05, 0.25, 1, 5, 30];

/** Prometheus metrics, kept only if there is a token to read them with. No label names a user or a project. */
@Injectable()
@CallObserver()
export class Metrics implements CallListener, OnModuleInit {
  registry?: Registry;
  private calls?: Counter;
  private callTimes?: Histogram;

  constructor(
    private readonly settings: ServerSettings,
    private readonly http: HttpAdapterHost,
    private readonly hub: RunnerHub,
    private readonly bus: Bus,
  ) {}

  async onModuleInit(): Promise<void> {
    if (this.settings.METRICS_TOKEN === undefined) return;
    const { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } = await import('prom-client');
    const registers = [(this.registry = new Registry())];
    collectDefaultMetrics({ register: this.registry });
    const gauge = (name: string, help: string, read: () => number): unknown =>
      new Gauge({
        name,
        help,
        registers,
        collect() {
          this.set(read());
        },
      });
    gauge('farhand_runners_connected', 'Runners whose socket this replica holds.', () => this.hub.heldHere().length);
    if (this.bus.isShared)
      gauge('farhand_nats_up', 'Whether this replica is connected to NATS.', () => Number(this.bus.isUp));
    this.calls = new Counter({
      name: 'farhand_tool_calls_total',
      help: 'Tool calls, by how they ended.',
      labelNames: ['tool', 'outcome'],
      registers,
    });
    this.callTimes = new Histogram({
      name: 'farhand_tool_call_seconds',
      help: 'How long tool calls took.',
      labelNames: ['tool'],
      buckets: SECONDS,
      registers,
    });
    const requests = new Counter({
      name: 'farhand_http_requests_total',
      help: 'HTTP requests.',
      labelNames: ['route', 'status'],
      registers,
    });
    this.http.httpAdapter
      .getInstance<FastifyInstance>()
      .addHook('onResponse', ({ routeOptions }, { statusCode }, done) => {
        requests.inc({ route: routeOptions.url ?? '', status: statusCode });
        done();
      });
  }

  afterCall({ spec: { name: tool }, errorKind: outcome = 'ok', startedAt }: FinishedCall): Promise<undefined> {
    this.calls?.inc({ tool, outcome });
    this.callTimes?.observe({ tool }, (Date.now() - startedAt) / 1000);
    return Promise.resolve(undefined);
  }

  afterRefusal({ spec, error }: RefusedCall): Promise<void> {
    this.calls?.inc({ tool: spec.name, outcome: error.kind });
    return Promise.resolve();
  }
}
