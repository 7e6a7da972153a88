"""What the LangChain, LlamaIndex and Haystack adapters have in common. None of it imports a framework."""
