"""Random strategy graphs, and their optima by trying every choice."""

import itertools
import math
from collections import defaultdict

CASES = {"START": ("start", "start"), "BLOCK": ("p2p", "slowest"), "END": ("end", "end")}


def random_graph(random):
    """Up to 7 nodes. Half are pipelines; byte counts reach 1e11, and some differ by one."""
    top = random.choice([50, 10**6, 10**11, 10**11])
    scale = random.choice([1, 1, 1e-3, 1e6])
    whole = random.random() < 0.5
    sizes = [random.randint(0, top) for _ in range(3)]

    def time():
        if random.random() < 0.02:
            return 1e13
        return scale * (random.randint(0, 6) if whole else random.uniform(0, 10))

    def size():
        near = random.choice(sizes) + random.randint(0, 2)
        return random.choice([0, near, near, random.randint(0, top), int(top ** random.random())])

    pipelined = random.random() < 0.5
    nodes = []
    for index in range(random.randint(2, 7)):
        node = {"id": f"n{index}", "repeat": random.choice([1, 1, 2, 5])}
        tie = random.choice([None, None, None, 0, 1])
        node["tie"] = tie
        node["strategies"] = [
            {"name": f"s{k}", "compute_us": time(), "comm_us": time()}
            | {"const_bytes": size(), "peak_bytes": size()}
            for k in range(random.randint(1, 3) if tie is None else 2 + tie)
        ]
        if pipelined:
            node["group"] = random.randint(0, 2)
            node["role"] = random.choice(["start", "end", "p2p", None, None])
            node["member"] = random.sample(["start", "end", "slowest"], random.randint(0, 2))
        nodes.append(node)
    edges = [
        {
            "from": a["id"],
            "to": b["id"],
            "cost_us": [[time() for _ in b["strategies"]] for _ in a["strategies"]],
        }
        for a, b in itertools.combinations(nodes, 2)
        if random.random() < 0.4
    ]
    random.shuffle(nodes)
    graph = {"name": "random", "nodes": nodes, "edges": edges}
    if pipelined:
        stages = random.randint(1, 4)
        graph["pipeline"] = {"stages": stages, "microbatches": 6, "blocks": 2 * stages}
    return graph


def lengthen(graph, count):
    """Add nodes that cost nothing and decide nothing."""
    free = {"name": "s0", "compute_us": 0, "comm_us": 0, "const_bytes": 0, "peak_bytes": 0}
    common = {"repeat": 1, "tie": None, "role": None, "member": [], "strategies": [free]}
    graph["nodes"] += [{"id": f"free{index}"} | common for index in range(count)]


def node_costs(graph, pick):
    costs = {}
    for node in graph["nodes"]:
        strategy = node["strategies"][pick[node["id"]]]
        costs[node["id"]] = strategy["compute_us"] + strategy["comm_us"]
    for edge in graph["edges"]:
        costs[edge["to"]] += edge["cost_us"][pick[edge["from"]]][pick[edge["to"]]]
    return costs


def case_objective(graph, costs, case):
    """None if the case's stage would not be the slowest."""
    total = sum(node["repeat"] * costs[node["id"]] for node in graph["nodes"])
    if case is None:
        return total
    role, member = CASES[case]
    pipeline = graph["pipeline"]
    others = pipeline["microbatches"] - 1
    high, low = defaultdict(float), defaultdict(float)
    for node in graph["nodes"]:
        cost = costs[node["id"]]
        total += others * cost * (node["role"] == role)
        total += (
            others * cost * (member in node["member"]) * pipeline["blocks"] / pipeline["stages"]
        )
        if node["role"]:
            (high if node["role"] == role else low)[node["group"]] += cost
    return total if all(a - b >= 1e-6 for a in high.values() for b in low.values()) else None


def all_choices(graph):
    """Yield (whole budget needed, objective, case, choice) for every valid choice and case."""
    nodes, stages = graph["nodes"], graph.get("pipeline", {}).get("stages", 1)
    cases = {1: [None], 2: ["START", "END"]}.get(stages, list(CASES))
    for picks in itertools.product(*(range(len(node["strategies"])) for node in nodes)):
        chosen = list(zip(nodes, picks, strict=True))
        tied = {(node["tie"], k) for node, k in chosen if node["tie"] is not None}
        if len(tied) != len(dict(tied)):
            continue
        weights = sum(node["repeat"] * node["strategies"][k]["const_bytes"] for node, k in chosen)
        peak = max(node["strategies"][k]["peak_bytes"] for node, k in chosen)
        costs = node_costs(graph, {node["id"]: k for node, k in chosen})
        for case in cases:
            if (objective := case_objective(graph, costs, case)) is not None:
                names = {node["id"]: f"s{k}" for node, k in chosen}
                yield math.ceil((weights + peak) / stages), objective, case, names
