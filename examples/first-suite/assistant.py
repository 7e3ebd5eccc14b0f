"""An invented shop assistant that stands in for a model. With --shorter it says less."""

import sys

context, _, question = sys.stdin.read().rpartition("\n\n")
if "warehouse" in question:
    sentences = ["MI-01"]
elif "ship" in question:
    sentences = [context.split()[-1].rstrip(".")]
elif "cost" in question:
    sentences = [" ".join(context.split()[-2:]).rstrip(".")]
elif "return" in question:
    sentences = ["Yes, within 30 days.", "Please bring the receipt."]
else:
    sentences = ["We are sorry, and will send a replacement today."]
print(sentences[0] if "--shorter" in sys.argv else " ".join(sentences))
