# Written by clients/python/generate. Do not edit.
