WORD = "helped"


def note(text):
    with open("notes", "a") as file:
        print(text, file=file)
