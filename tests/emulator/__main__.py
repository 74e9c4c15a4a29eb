import os
import sys

from . import REAL_PYCUDA, environment

words, card = sys.argv[1:], {}
while "=" in words[0]:
    card.update([words.pop(0).split("=", 1)])
os.execvpe(words[0], words, os.environ | environment(card, real_pycuda=REAL_PYCUDA.exists()))
