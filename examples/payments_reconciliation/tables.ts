// What the DAG is generated from. Add a line here, and its tasks and edges follow.

export const SOURCES = ['orders', 'cards', 'upi', 'wallets', 'refunds', 'chargebacks', 'settlement'] as const;
export type Source = (typeof SOURCES)[number];

/** Every row of the first source, with the row for the same order in the second, if there is one. */
export const JOINS = [
  ['orders', 'settlement'],
  ['settlement', 'orders'],
  ['cards', 'orders'],
  ['upi', 'orders'],
  ['wallets', 'orders'],
  ['cards', 'settlement'],
  ['upi', 'settlement'],
  ['wallets', 'settlement'],
  ['refunds', 'orders'],
  ['refunds', 'settlement'],
  ['chargebacks', 'orders'],
  ['chargebacks', 'cards'],
] as const;

type NameOf<Pair> = Pair extends readonly [infer Left extends string, infer Right extends string]
  ? `${Left}_${Right}`
  : never;
export type Join = NameOf<(typeof JOINS)[number]>;

const MATCHED = 'other_cents IS NOT NULL';
const UNMATCHED = 'other_cents IS NULL';
const SHORT = 'other_cents < cents';

/** Each counts and sums, by merchant, the rows of its joins that meet `where`. */
export const REPORTS = {
  settled: { joins: ['orders_settlement'], where: MATCHED },
  unsettled: { joins: ['orders_settlement'], where: UNMATCHED },
  short_settled: { joins: ['orders_settlement'], where: SHORT },
  unknown_credits: { joins: ['settlement_orders'], where: UNMATCHED },
  card_sales: { joins: ['cards_orders'], where: MATCHED },
  upi_sales: { joins: ['upi_orders'], where: MATCHED },
  wallet_sales: { joins: ['wallets_orders'], where: MATCHED },
  orphan_payments: { joins: ['cards_orders', 'upi_orders', 'wallets_orders'], where: UNMATCHED },
  owed_by_providers: { joins: ['cards_settlement', 'upi_settlement', 'wallets_settlement'], where: UNMATCHED },
  short_by_providers: { joins: ['cards_settlement', 'upi_settlement', 'wallets_settlement'], where: SHORT },
  refunded: { joins: ['refunds_orders'], where: MATCHED },
  refunded_unsettled: { joins: ['refunds_settlement'], where: UNMATCHED },
  disputed: { joins: ['chargebacks_orders'], where: MATCHED },
  disputed_without_card: { joins: ['chargebacks_cards'], where: UNMATCHED },
} satisfies Record<string, { joins: Join[]; where: string }>;
export type Report = keyof typeof REPORTS;

/** Each is a table in reconciliation.db that holds its reports for every day. */
export const SINKS = {
  ledger: ['settled', 'refunded', 'disputed'],
  exceptions: ['unsettled', 'short_settled', 'unknown_credits', 'orphan_payments'],
  provider_claims: ['owed_by_providers', 'short_by_providers'],
  risk: ['disputed', 'disputed_without_card', 'refunded_unsettled'],
  dashboard: ['card_sales', 'upi_sales', 'wallet_sales', 'settled'],
} satisfies Record<string, Report[]>;
