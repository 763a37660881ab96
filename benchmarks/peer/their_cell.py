"""One cell of the paper's tool, through its documented interface. Runs in that tool's own venv.

Arguments: the endpoint's URL, and a JSON file with the request and the documents.
The researcher's turns come on standard input.
"""

import json
import sys
from pathlib import Path

from langchain_openai import ChatOpenAI
from schematize import SchemaGenerator, SchemaGeneratorPrompts, load_prompts

url, work = sys.argv[1], json.loads(Path(sys.argv[2]).read_text("utf-8"))


async def retrieve(query: str, max_docs: int = 100) -> list[dict[str, str]]:
    return [{"text": text} for text in work["documents"][:max_docs]]


generator = SchemaGenerator(
    llm=ChatOpenAI(model="scripted", base_url=url, api_key="unused"),
    retriever=retrieve,
    prompts=SchemaGeneratorPrompts(**load_prompts(language="pl", system_type="law")),
    min_refinement_rounds=2,
    max_refinement_rounds=3,
    min_data_refinement_rounds=2,
    max_data_refinement_rounds=4,
    data_assessment_num_examples=1,
)
generator.get_complete_results(work["request"])
