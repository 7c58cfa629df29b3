"""Read TensorBoard events with the reader that its server uses."""

from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.util.tensor_util import make_ndarray


def read_curves(log_directory):
    """Return each curve as a list of steps and values, by run and tag."""
    multiplexer = EventMultiplexer(size_guidance={"tensors": 0}).AddRunsFromDirectory(str(log_directory)).Reload()
    return {
        run: {
            tag: [(event.step, make_ndarray(event.tensor_proto).item()) for event in multiplexer.Tensors(run, tag)]
            for tag in tags["tensors"]
        }
        for run, tags in multiplexer.Runs().items()
    }
