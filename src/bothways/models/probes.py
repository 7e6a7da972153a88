"""Fixed texts that reveal how a model behaves. Stored indexes depend on them: never edit one."""

UNRELATED_SENTENCES = (
    "The ferry to the northern islands is cancelled whenever the wind exceeds forty knots.",
    "Knead the dough for ten minutes, then leave it to rise under a damp cloth.",
    "A tenant must give two months of written notice before ending the lease.",
    "The compiler reports an error when a variable is used before it is assigned.",
    "Her second symphony opens with a slow theme for cellos and horns.",
    "Antibiotics have no effect on infections that are caused by viruses.",
    "The goalkeeper saved two penalties in the final, and the crowd ran onto the pitch.",
    "Interest rates rose in March, which lowered the price of government bonds.",
    "Basalt forms when lava cools quickly at the surface of the earth.",
    "The emperor moved his capital east after a long and costly civil war.",
    "Waterproof hiking boots, brown leather, available in sizes 38 to 46.",
    "Why does my cat wake me up so early in the morning?",
)
