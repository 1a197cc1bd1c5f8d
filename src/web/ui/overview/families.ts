/** A DAG, or all the listed DAGs of a family. */
export interface Row<Dag> {
  family?: string;
  dags: [Dag, ...Dag[]];
}

/** DAGs whose ids share what comes before a dot are a family. */
export const familyOf = (dagId: string): string | undefined => /^([^.]+)\./.exec(dagId)?.[1];

/** A family's row stands where its first DAG would. One DAG alone is not folded. */
export function foldFamilies<Dag extends { dagId: string }>(dags: Dag[]): Row<Dag>[] {
  const rows = new Map<string, Row<Dag>>();
  for (const dag of dags) {
    const family = familyOf(dag.dagId);
    const key = family === undefined ? dag.dagId : `${family}.`;
    const row = rows.get(key);
    if (row) Object.assign(row, { family }).dags.push(dag);
    else rows.set(key, { dags: [dag] });
  }
  return [...rows.values()];
}
