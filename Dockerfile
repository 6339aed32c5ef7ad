# For instructors on macOS and Windows, where only a Linux container can confine students' code.
# docs/machines.md has the command. The image holds the solutions, so never publish it.
FROM python:3.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
COPY . /kit
RUN pip install --no-cache-dir '/kit[canvas]' && rm -rf /kit
# Without Landlock, students' code runs as another user, and only these modes keep the answers from it.
RUN chmod go-rwx "$(python -c 'import grader; print(grader.__path__[0])')" && mkdir -m 700 /private
WORKDIR /private/course
ENTRYPOINT ["grader"]
