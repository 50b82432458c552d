"""The encoders that can be trained, each behind the interface in network.py."""

from offermatch.training.encoders.dae import DenoisingAutoencoder
from offermatch.training.encoders.dssm import Dssm
from offermatch.training.encoders.ecombert import EComBert
from offermatch.training.encoders.naml import Naml
from offermatch.training.encoders.network import Network
from offermatch.training.encoders.nrms import Nrms
from offermatch.training.encoders.starspace import StarSpace

NETWORKS: dict[str, type[Network]] = {
    "ecombert": EComBert,
    "dssm": Dssm,
    "dae": DenoisingAutoencoder,
    "naml": Naml,
    "nrms": Nrms,
    "starspace": StarSpace,
}
