// Stands in for a vendor's API: `GET /<tenant>/orders?from=&to=&cursor=`, on loopback.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { roll } from '../shared/generate.js';

const PAGE_SIZE = 50;
const ORDER_EVERY_MS = 15 * 60_000;
/** A real limit goes by the clock. This one goes by count, so that it acts the same on any machine. */
const REFUSES_ONE_IN = 10;

const requests = new Map<string, number>();

function answer(request: IncomingMessage, response: ServerResponse): void {
  const { pathname, searchParams } = new URL(request.url!, 'http://api');
  const tenant = /^\/(\w+)\/orders$/.exec(pathname)?.[1];
  const [from, to] = ['from', 'to'].map((name) => Date.parse(searchParams.get(name) ?? '') / ORDER_EVERY_MS);
  if (!tenant || !from || !to) return void response.writeHead(404).end();

  const count = (requests.get(tenant) ?? 0) + 1;
  requests.set(tenant, count);
  if (count % REFUSES_ONE_IN === 0) return void response.writeHead(429, { 'Retry-After': '1' }).end();

  const first = Number(searchParams.get('cursor') ?? Math.ceil(from));
  const length = Math.min(PAGE_SIZE, Math.ceil(to) - first);
  const orders = Array.from({ length }, (_, offset) => ({
    id: `o${first + offset}`,
    cents: 500 + roll(`${tenant} ${first + offset}`, 20_000),
    at: new Date((first + offset) * ORDER_EVERY_MS).toISOString(),
  }));
  const next = first + length < to ? String(first + length) : null;
  response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ orders, next }));
}

let address: Promise<string> | undefined;

/** Starts it in this process the first time, so that the example needs nothing else running. */
export function apiAddress(): Promise<string> {
  if (address) return address;
  const server = createServer(answer).listen(0, '127.0.0.1').unref();
  return (address = once(server, 'listening').then(() => `http://127.0.0.1:${(server.address() as AddressInfo).port}`));
}
