// What insight/dashboard answers. Times are seconds since 1970 or RFC 3339, amounts are cores or bytes, shares run
// from 0 to 1, and null is "not known".

type Samples = [time: number, value: number][]; // In the `past` of a workload or the cluster, null marks a gap.

interface Answer {
  now: number;
  refresh: number; // Seconds until there is news.
  warning: string;
  clusterPause: Pause | null;
}

interface Pause {
  replicas?: number | null; // The count that is pinned.
  summary: string;
  resume: string; // The command that ends it.
}

interface Listing<Row> extends Answer {
  total: number; // Before the search.
  matching: number;
  first: number; // Of these rows among those that match, from 0.
  page: number;
  pages: number;
  rows: Row[];
  namespaces: string[];
}

interface Subject {
  namespace: string;
  kind: string;
  name: string;
}

interface Use {
  used: number | null;
  requested: number;
}

interface Forecast {
  lower: Samples;
  median: Samples;
  upper: Samples;
}

interface Room extends Use {
  allocatable: number;
  lent: number;
  borrowed: number;
  utilisation: number | null;
  efficiency: number | null;
}

interface NodeRow {
  name: string;
  place: string;
  schedulable: boolean;
  pods: number;
  offline: number;
  lending?: string;
  cpu: Room;
  memory: Room;
}

interface AlertRow extends Subject {
  alert: string;
  severity: string;
  since: string;
  message: string;
  advice: string;
}

interface PendingRow {
  workload: Subject;
  pods: string[];
  since: string;
  reason: string;
  remedy?: string;
}

interface WorkloadRow extends Subject {
  trouble: string;
  summary: string;
  scalers: string[];
  pause: Pause | null;
  offline: boolean;
  pods: number;
  pending: number;
  cpu: Use;
  memory: Use;
  trend: Samples;
}

interface ClusterResource extends Room {
  past: {used: Samples; requested: Samples; allocatable: Samples};
  forecast: Forecast;
  shortage: {possible: number; likely: number | null} | null;
}

type HeatCell = [name: string, colocation: number | null, cpu: number | null, memory: number | null];

interface Overview extends Answer {
  counts: {nodes: number; pods: number; offline: number; workloads: number; troubled: number; pending: number;
           paused: number; alerts: number};
  cpu: ClusterResource;
  memory: ClusterResource;
  history: {known: number; needed: number};
  busiest: NodeRow[];
  heat: HeatCell[];
}

interface Scaling {
  object: string;
  minReplicas: number;
  maxReplicas: number;
  readings: {metric: string; value?: string; target: string; replicas?: number; error?: string}[];
  changes: {time: string; from: number; to: number; reason: string}[];
}

interface Advice {
  container: string;
  resource: string;
  requested?: number;
  target: number;
  lowerBound: number;
  upperBound: number;
  reason?: string;
}

interface Reasoning {
  object: string;
  headline: string;
  passages: {topic: string; lines: string[]}[];
}

// As the insight API has it.
interface Explanation {
  troubles: {kind: string; message: string; since: string; remedy?: string; commands?: string[]}[];
  pauses?: (Pause & {object: string; since?: string})[];
  scaling: Scaling[];
  sizing: {object: string; mode: string; summary: string; advice: Advice[]}[];
  reasoning: Reasoning[];
  pending: PendingRow[];
}

interface Demand extends Forecast {
  metric: string;
  past: Samples;
  perReplica: number | null; // What one takes on at the metric's target.
}

interface Workload extends Answer, Omit<WorkloadRow, "trend"> {
  explanation: Explanation;
  alerts: AlertRow[];
  past: Record<"cpuUsed" | "cpuRequested" | "memoryUsed" | "memoryRequested" | "pods" | "running", Samples>;
  demands: Demand[];
}

interface LayerSpec {
  name: string;
  style: "area" | "solid" | "dashed" | "steps" | "band";
  colour: number;
  series: Samples[];
}

interface ChartSpec {
  title: string;
  unit: string;
  divisor?: number;
  layers: LayerSpec[];
  notes?: {time: number; value: number; text: string}[];
}

type Content = Node | string | false | null | undefined | Content[];

// One entry of the address, `#/NAME?QUERY`, whose data is `api/NAME?QUERY`.
interface Page<Data> {
  title(query: URLSearchParams): string;
  view(data: Data, query: URLSearchParams): Content;
  charts?(data: Data): ChartSpec[]; // They go into the view's chartSlot().
  namespaced?: boolean;
}
