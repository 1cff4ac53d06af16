"""A stand-in for a simulator: it reads an input deck, and reports how a car's suspension takes a bump."""

import json
import sys
from pathlib import Path

deck = dict(line.split(" = ") for line in Path("deck.in").read_text().splitlines() if " = " in line)
stiffness, damping, mass = (float(deck[name]) for name in ("stiffness", "damping", "mass"))

STEP, BUMP, CLEARANCE = 1e-3, 0.05, 0.045  # seconds; metres; metres
height = speed = jolt = travel = 0.0
for tick in range(3000):
    moment = tick * STEP
    road, road_speed = (BUMP * moment / 0.1, BUMP / 0.1) if moment < 0.1 else (BUMP, 0.0)
    acceleration = (stiffness * (road - height) + damping * (road_speed - speed)) / mass
    speed += acceleration * STEP
    height += speed * STEP
    jolt, travel = jolt + acceleration**2 * STEP, max(travel, abs(road - height))

if travel > CLEARANCE:
    sys.exit("the suspension hit its stop")
print(json.dumps({"discomfort": jolt, "travel": travel}))
