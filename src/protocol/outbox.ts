// What one workflow must tell others. Each letter is numbered, and is kept until its receiver has it. A receiver has one
// delivery on its way at a time, so its letters arrive in order and together. Any may arrive twice.

export interface Letter<Item> {
  seq: number;
  /** Absent if it is for every subscriber. */
  to?: string;
  item: Item;
}

/** It is JSON, so a service keeps it with the rest of its state. */
export interface Outbox<Item> {
  /** The last number given to a letter. */
  seq: number;
  letters: Letter<Item>[];
  /** Each has acknowledged the letters up to its `seq`. */
  subscribers: { to: string; seq: number }[];
  /** The receivers that have a delivery on its way. */
  sending?: string[];
}

export interface Delivery<Item> {
  to: string;
  /** In order, and never empty. */
  letters: Letter<Item>[];
}

/** Temporal hangs a workflow that has 2,000 signals on their way. The rest follow as these are acknowledged. */
export const RECEIVERS_AT_ONCE = 200;

export const emptyOutbox = <Item>(): Outbox<Item> => ({ seq: 0, letters: [], subscribers: [] });

export function post<Item>(outbox: Outbox<Item>, to: string, item: Item): void {
  outbox.letters.push({ seq: ++outbox.seq, to, item });
}

export function postToSubscribers<Item>(outbox: Outbox<Item>, item: Item): void {
  const seq = ++outbox.seq;
  if (outbox.subscribers.length > 0) outbox.letters.push({ seq, item });
}

export const isSubscribed = ({ subscribers }: Outbox<unknown>, to: string): boolean =>
  subscribers.some((subscriber) => subscriber.to === to);

/** A subscriber gets what is posted from now on. */
export function subscribe(outbox: Outbox<unknown>, to: string): void {
  if (!isSubscribed(outbox, to)) outbox.subscribers.push({ to, seq: outbox.seq });
}

/** The deliveries to make now, of up to `most` letters each. Answer each with `acknowledge` or `forgetReceiver`. */
export function takeDeliveries<Item>(
  outbox: Outbox<Item>,
  most: number,
  mostReceivers: (item: Item) => number = () => RECEIVERS_AT_ONCE,
): Delivery<Item>[] {
  const sending = new Set(outbox.sending);
  const idle = outbox.subscribers.filter(({ to }) => !sending.has(to));
  const due = new Map<string, Letter<Item>[]>();
  const add = (to: string, letter: Letter<Item>) => {
    const letters = due.get(to);
    if (!letters && sending.size + due.size < mostReceivers(letter.item)) due.set(to, [letter]);
    else if (letters && letters.length < most) letters.push(letter);
  };
  for (const letter of outbox.letters) {
    if (letter.to === undefined) for (const { to, seq } of idle) if (letter.seq > seq) add(to, letter);
    if (letter.to !== undefined && !sending.has(letter.to)) add(letter.to, letter);
  }
  if (due.size > 0) outbox.sending = [...sending, ...due.keys()];
  return [...due].map(([to, letters]) => ({ to, letters }));
}

/** What names a delivery in its acknowledgement. */
export interface Receipt {
  to: string;
  /** That of its last letter. */
  seq: number;
}

export const receiptOf = ({ to, letters }: Delivery<unknown>): Receipt => ({ to, seq: letters.at(-1)!.seq });

/** Temporal has put the delivery in its receiver's history. */
export function acknowledge(outbox: Outbox<unknown>, { to, seq }: Receipt): void {
  outbox.subscribers = outbox.subscribers.map((other) => (other.to === to ? { to, seq } : other));
  outbox.sending = outbox.sending?.filter((other) => other !== to);
  const slowest = outbox.subscribers.reduce((least, other) => Math.min(least, other.seq), Infinity);
  outbox.letters = outbox.letters.filter((letter) =>
    letter.to === undefined ? letter.seq > slowest : letter.to !== to || letter.seq > seq,
  );
}

/** For a receiver that is gone for good. */
export function forgetReceiver(outbox: Outbox<unknown>, to: string): void {
  outbox.subscribers = outbox.subscribers.filter((other) => other.to !== to);
  acknowledge(outbox, { to, seq: outbox.seq });
}

/** What is on its way ends with its sender's execution, so the next one sends it again. */
export const asUnsent = <Item>({ sending, ...outbox }: Outbox<Item>): Outbox<Item> => outbox;
