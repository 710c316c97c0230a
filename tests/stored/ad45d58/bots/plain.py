def play(observations, masks):
    return masks.argmax(axis=1)
